export { accessTokens } from "./access-tokens.js";
export { createHttpHandler } from "./http-handler.js";
export { serveHttp, sharedToken } from "./http-server.js";
export { serveStdio } from "./stdio.js";
export type * from "./types.js";
