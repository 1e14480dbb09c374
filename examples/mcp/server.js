// The CRM's tools as an MCP server for several tenants: `node examples/mcp/server.js`.
// Each caller's key decides its tenant and its tools. The CRM gets its own credential, never the caller's key.
import { fileURLToPath } from "node:url";
import { loadTools } from "toolmint";
import { serveHttp } from "toolmint/mcp";
import { createToolset } from "toolmint/runtime";
import { startCrm } from "../crm/server.js";

// A real server takes signed tokens, through `accessTokens`.
const CALLERS = new Map([
  ["Bearer wholesale-desk", { id: "desk", context: { tenantId: "wholesale" } }],
  ["Bearer retail-kiosk", { id: "kiosk", context: { tenantId: "retail" }, allow: ["find_customer"] }],
]);

const crm = await startCrm();
Object.assign(process.env, { CRM_URL: crm.url, CRM_TOKEN: crm.token });
// A TypeScript program imports `tools` from generated/index.js instead.
const tools = await loadTools(fileURLToPath(new URL("../../toolmint.yaml", import.meta.url)));

const { url } = await serveHttp(createToolset(tools), {
  name: "crm",
  port: Number(process.env.PORT ?? 4020),
  authenticate: (request) => CALLERS.get(request.headers.get("authorization")),
});
console.log(`Serving at ${url} to callers that send "Authorization: Bearer wholesale-desk".`);
