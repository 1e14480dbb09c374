// next build && next start
import { createHandler } from "../../../handler";
import { tools } from "../../generated";

let handler: ReturnType<typeof createHandler> | undefined;

export function POST(request: Request) {
  // At the first request, since `next build` imports this file without the server's secrets.
  handler ??= createHandler(tools, process.env);
  return handler(request);
}
