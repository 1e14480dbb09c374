// bun bun.ts
import { tools } from "./generated/index.ts";
import { createHandler } from "./handler.ts";

Bun.serve({ hostname: process.env.HOST ?? "127.0.0.1", fetch: createHandler(tools, process.env) });
