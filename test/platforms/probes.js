// Tools that are added to the example's own, for what platforms do differently.
import { depotSpec, inPath, inQuery, listOf, object, string } from "../support/depot.js";

const tree = { $ref: "#/components/schemas/Tree" };
const branch = (key) => object({ inside: listOf(tree), [key]: string }, { required: [key] });
const upload = object({ note: string, file: { type: "string", format: "binary" } });

export const probeSpec = depotSpec({
  components: { schemas: { Tree: { anyOf: [branch("left"), branch("right")] } } },
  paths: {
    "/read": { get: { parameters: [inQuery("code", { type: "string", pattern: "^(a+)+$" })] } },
    "/write": { post: { body: object({ tree, note: string }) }, delete: {} },
    "/upload": { post: { requestBody: { required: true, content: { "multipart/form-data": { schema: upload } } } } },
    "/files/{name}": { get: { parameters: [inPath("name")] } },
    "/files/{a}-{b}-{c}-{d}-{e}.zip": { get: { parameters: [..."abcde"].map((name) => inPath(name)) } },
  },
});

const tool = (operation, more) => ({ operation, description: "A probe.", input: "all", output: "all", ...more });

export const probeApi = {
  baseUrl: { context: "crmUrl" },
  tools: {
    read: tool("GET /read"),
    hurried: tool("GET /read", { timeout: "300ms" }),
    cached: tool("GET /read", { timeout: "1s", cache: { ttl: "60s" } }),
    queued: tool("GET /read", { rateLimit: "20/s", cache: { ttl: "60s" } }),
    write: tool("POST /write"),
    remove: tool("DELETE /write", { approval: false }),
    guarded: tool("POST /write", { approval: { unless: { note: { pattern: "^(a+)+$" } } } }),
    upload: tool("POST /upload"),
    file: tool("GET /files/{name}"),
  },
};
