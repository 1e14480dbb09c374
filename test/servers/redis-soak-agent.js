// One process of redis-soak.test.js: makes the calls that its parent sends, and reports what came of them.
import { pathToFileURL } from "node:url";
import { createClient } from "redis";
import { redisStore } from "toolmint/redis";
import { createToolset } from "toolmint/runtime";

const AT_ONCE = 32;
const [bundle, url] = process.argv.slice(2);
const { tools } = await import(pathToFileURL(bundle));
const store = redisStore(await createClient({ url }).connect());

process.on("disconnect", () => process.exit());
process.on("message", async (calls) => {
  const [audited, results] = [[], []];
  const toolset = createToolset(tools, {
    runStore: store,
    cacheStore: store,
    onAudit: (record) => audited.push(record),
    approve: ({ input }) => input.count % 4 !== 0,
  });
  const queue = calls.values();
  async function work() {
    for (const { callId, user, id, tool, args } of queue) {
      const run = toolset.startRun({ id, caller: user, context: { token: `token-of-${user}` } });
      const { ok, data, cached } = await run.call(tool, args, { callId });
      results.push({ callId, ok, data, cached });
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  await toolset.close();
  process.send({ audited, results });
});
process.send("ready");
