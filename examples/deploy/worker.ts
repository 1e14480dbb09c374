// wrangler deploy
import { env } from "cloudflare:workers";
import { tools } from "./generated/index.ts";
import { createHandler } from "./handler.ts";

const handler = createHandler(tools, env);

export default {
  fetch(request: Request, _: unknown, context: ExecutionContext) {
    const response = handler(request);
    // Lets the work end even if the client leaves.
    context.waitUntil(response);
    return response;
  },
};
