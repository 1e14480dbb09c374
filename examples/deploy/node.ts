// esbuild node.ts --bundle --platform=node --format=esm --outfile=server.mjs && node server.mjs
import { serve } from "@hono/node-server";
import { tools } from "./generated/index.ts";
import { createHandler } from "./handler.ts";

const { env } = process;
serve({ hostname: env.HOST ?? "127.0.0.1", port: Number(env.PORT ?? 3000), fetch: createHandler(tools, env) });
