// One process of redis.test.js: calls each tool that its parent names, and sends back the result.
import { pathToFileURL } from "node:url";
import { createKeyv } from "@keyv/redis";
import { createClient } from "redis";
import { redisStore } from "toolmint/redis";
import { createToolset } from "toolmint/runtime";

const [bundle, url, kind] = process.argv.slice(2);
const { tools } = await import(pathToFileURL(bundle));
const cacheStore = kind === "Keyv" ? createKeyv(url) : redisStore(await createClient({ url }).connect());
await cacheStore.get("connected");
const toolset = createToolset(tools, { cacheStore, cacheStoreTimeoutMs: 1000 });
process.on("message", async (tool) => process.send(await toolset.call(tool, {})));
process.on("disconnect", () => process.exit());
process.send("ready");
