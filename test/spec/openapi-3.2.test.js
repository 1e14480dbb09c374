import net from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { depot, inQuery, integer, refusal } from "../support/depot.js";

describe("$self", () => {
  const referring = ($self, $ref) => ({
    spec: {
      openapi: "3.2.0",
      $self,
      paths: { "/bins": { get: { parameters: [inQuery("n", { $ref })] } } },
      components: { schemas: { N: integer, Id: { $id: "schemas/id", ...integer } } },
    },
    files: {
      "shared/types.yaml": { $self: "https://depot.example/api/shared/types", N: integer },
      "shared/other.yaml": { $self: "https://elsewhere.example/other", N: integer },
    },
  });
  const SELF = "https://depot.example/api/openapi";

  test.each([
    [SELF, `${SELF}#/components/schemas/N`],
    [SELF, "openapi#/components/schemas/N"],
    [SELF, "/api/openapi#/components/schemas/N"],
    ["/api/openapi", "openapi#/components/schemas/N"],
    [SELF, "https://depot.example/api/schemas/id"],
    [SELF, "shared/types#/N"],
    [SELF, "https://depot.example/api/shared/types#/N"],
  ])("%s is the base of %s", async ($self, $ref) => {
    expect((await depot(referring($self, $ref))).schema.properties.n).toEqual(integer);
  });

  test.each(["https://elsewhere.example/api/shared/types#/N", "https://depot.example/api/shared/other#/N"])(
    "%s is no file here",
    async ($ref) => expect(await refusal(referring(SELF, $ref))).toContain("never fetched"),
  );
});

describe("a security requirement that is a URI", () => {
  const key = { type: "apiKey", in: "header", name: "x-key" };

  test.each([
    ["#/components/securitySchemes/key", { key }, "key"],
    ["auth.yaml#/key", { key: { $ref: "auth.yaml#/key" } }, "key"],
    ["auth.yaml#/key", {}, "auth.yaml#/key"],
  ])("%s among %j", async (uri, securitySchemes, name) => {
    const get = { security: [{ [uri]: [] }], parameters: [{ name: "x-key", in: "header", schema: {} }] };
    const { call, api, schema } = await depot({
      spec: { openapi: "3.2.0", paths: { "/bins": { get } }, components: { securitySchemes } },
      api: { auth: { [name]: { context: "key" } } },
      files: { "auth.yaml": { key } },
    });
    await call({}, { context: { key: "s3cret-key" } });
    expect([api.last.headers["x-key"], schema.properties ?? {}]).toEqual(["s3cret-key", {}]);
  });
});

describe("additionalOperations", () => {
  const spec = (additionalOperations) => ({ openapi: "3.2.0", paths: { "/bins": { additionalOperations } } });

  test("a method is sent as it is spelled", async () => {
    // Node's HTTP server refuses methods that it does not know.
    const methods = [];
    const server = net.createServer((socket) =>
      socket.once("data", (data) => {
        methods.push(String(data).split(" ")[0]);
        socket.end("HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n");
      }),
    );
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => server.close());
    const { toolset } = await depot({
      spec: spec({ Purge: {}, PURGE: {}, m_search: {} }),
      api: { baseUrl: `http://127.0.0.1:${server.address().port}` },
      tools: { a: { operation: "Purge /bins" }, b: { operation: "PURGE /bins" }, c: { operation: "M_SEARCH /bins" } },
    });
    for (const name of ["a", "b", "c"]) await toolset.call(name, {});
    expect(methods).toEqual(["Purge", "PURGE", "m_search"]);
  });

  test("a key that is no method is refused", async () => {
    const setup = { spec: spec({ "GET /admin": { operationId: "x" } }), tool: { operation: "x" } };
    expect(await refusal(setup)).toContain("is not an HTTP method");
  });
});
