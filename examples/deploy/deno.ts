// deno run --allow-net --allow-env deno.ts
import { tools } from "./generated/index.ts";
import { createHandler } from "./handler.ts";

const env = Deno.env.toObject();
Deno.serve({ hostname: env.HOST ?? "127.0.0.1", port: Number(env.PORT ?? 3000) }, createHandler(tools, env));
