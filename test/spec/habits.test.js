// What real generators write, and the request that it means.
import { expect, test } from "vitest";
import { depot, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const at = (method, operation, route = "/bins") => ({ paths: { [route]: { [method]: operation } } });
const swagger = (...args) => ({ swagger: "2.0", ...at(...args) });
const taking = (type, schema, required = true) =>
  at("post", { requestBody: { required, content: { [type]: { schema } } } });
const inBody = (name, schema) => ({ name, in: "body", required: true, schema });
const bytes = { type: "string", format: "binary" };
const file = { name: "label.png", content: "ink", contentType: "image/png" };

test.each([
  [
    "Azure's path value with slashes",
    swagger("get", { parameters: [inPath("scope", string, { "x-ms-skip-url-encoding": true })] }, "/{scope}/bins"),
    { scope: "sites/s1" },
    { url: "/sites/s1/bins" },
  ],
  [
    "Swagger's delimiters in a path and a header",
    swagger(
      "get",
      {
        parameters: ["path", "header"].map((place) => ({
          name: place,
          in: place,
          ...listOf(integer),
          collectionFormat: "pipes",
        })),
      },
      "/bins/{path}",
    ),
    { path: [1, 2], header: [3, 4] },
    { url: "/bins/1%7C2", headers: { header: "3|4" } },
  ],
  [
    "a Swagger list in OpenAPI 3",
    at("get", { parameters: [{ name: "id", in: "query", ...listOf(integer) }] }),
    { id: [1, 2] },
    { url: "/bins?id=1&id=2" },
  ],
  [
    "swaggo's body parameter for each field",
    swagger("post", { parameters: [inBody("zone", string), inBody("kg", integer)] }),
    { zone: "up", kg: 2 },
    { body: '{"zone":"up","kg":2}' },
  ],
  [
    "a media type without its type",
    swagger("post", { consumes: ["json"], parameters: [inBody("bin", object({ kg: integer }))] }),
    { kg: 2 },
    { body: '{"kg":2}', headers: { "content-type": "application/json" } },
  ],
  [
    "AWS's JSON",
    taking("application/x-amz-json-1.1", object({ kg: integer })),
    { kg: 2 },
    { body: '{"kg":2}', headers: { "content-type": "application/x-amz-json-1.1" } },
  ],
  [
    "ASP.NET's path parameter in another case",
    at("get", { parameters: [inPath("Id", integer), inPath("Site", integer)] }, "/{site}/{id}"),
    { site: 1, id: 2 },
    { url: "/1/2" },
  ],
  [
    "Twilio's operators in names",
    at("get", { parameters: ["sent", "sent<", "sent>="].map((name) => inQuery(name)) }),
    { sent_lt: "b", sent_gte: "a" },
    { url: "/bins?sent%3C=b&sent%3E%3D=a" },
  ],
  ["a parameter with an empty name", at("get", { parameters: [inQuery("")] }), {}, { url: "/bins" }],
  [
    "rswag's file without a name",
    taking("multipart/form-data", bytes),
    { file },
    { body: expect.stringContaining('name="file";') },
  ],
  [
    "a range of image types",
    taking("image/*", bytes),
    { body: file },
    { body: "ink", headers: { "content-type": "image/png" } },
  ],
  ["an optional XML body", taking("application/xml", object({ kg: integer }), false), {}, { body: "" }],
  [
    "a $ref to the document's $self",
    {
      openapi: "3.2.0",
      $self: "urn:depot",
      "x-bin": object({ kg: integer }),
      ...at("post", { body: { $ref: "urn:depot#/x-bin" } }),
    },
    { kg: 2 },
    { body: '{"kg":2}' },
  ],
])("%s", async (_, spec, args, request) => {
  const { call, api } = await depot({ spec });
  expect(await call(args)).toMatchObject({ ok: true });
  expect(api.last).toMatchObject(request);
});

test("Azure's x-ms-paths fix a query that the operation declares again", async () => {
  const get = { operationId: "listBins", parameters: [inQuery("comp", string, { required: true })] };
  const spec = { ...swagger("get", {}), "x-ms-paths": { "/bins?comp=list": { get } } };
  const { call, api } = await depot({ spec, tool: { operation: "listBins" } });
  await call({});
  expect(api.last.url).toBe("/bins?comp=list");
});

test("an API Gateway export has a stage with a slash, and a route for any method", async () => {
  const { call, api } = await depot((origin) => ({
    spec: {
      servers: [{ url: `${origin}/{basePath}`, variables: { basePath: { default: "/prod" } } }],
      ...at("x-amazon-apigateway-any-method", {}),
    },
    api: { baseUrl: null },
    tool: { operation: "POST /bins" },
  }));
  await call({});
  expect(api.last.line).toBe("POST /prod/bins");
});

test("a relative token URL starts from the base URL", async () => {
  const oauth = { type: "oauth2", flows: { clientCredentials: { tokenUrl: "token" } } };
  const { call, api } = await depot((origin) => ({
    spec: { security: [{ oauth: [] }], components: { securitySchemes: { oauth } }, ...at("get", {}) },
    api: { baseUrl: `${origin}/v2`, auth: { oauth: { clientId: "depot", clientSecret: "dummy-secret" } } },
  }));
  api.reply({ json: { access_token: "dummy-token" } });
  await call({});
  expect(api.requests.map(({ line }) => line)).toEqual(["POST /v2/token", "GET /v2/bins"]);
});

test("a file in a union of multipart bodies is a file, though the body is not named", async () => {
  const members = [object({ scan: bytes }, { required: ["scan"] }), object({ url: string }, { required: ["url"] })];
  const { call, api } = await depot({ spec: taking("multipart/form-data", { oneOf: members }), tool: { input: null } });
  await call({ body: { scan: file } });
  expect(api.last.body).toContain('name="scan"; filename="label.png"');
});

test("paths that are a broken $ref are an error, and no crash", async () => {
  const spec = { paths: { ...at("get", {}).paths, $ref: "routes.yaml" } };
  expect(await refusal({ spec })).toContain("routes.yaml cannot be read");
});

test("a fixed int64 keeps every digit, and is a number", async () => {
  const spec = at("post", { body: object({ id: { ...integer, format: "int64" } }) });
  const { call, api } = await depot({ spec, tool: { input: { id: { value: "9007199254740993" } } } });
  await call({});
  expect(api.last.body).toBe('{"id":9007199254740993}');
});

test.each([
  [
    "two objects as body parameters",
    swagger("post", { parameters: [inBody("a", object({})), inBody("b", string)] }),
    {},
    "only one body",
  ],
  [
    "a multipart body without a field's name",
    taking("multipart/form-data", listOf(string)),
    {},
    "without named fields",
  ],
  ["fields in a binary format", taking("application/x-protobuf", object({ kg: integer })), {}, "cannot write"],
  [
    "a fixed value for a file",
    taking("multipart/form-data", object({ scan: bytes })),
    { input: { scan: { value: "x" } } },
    "is a file",
  ],
  [
    "a circle of $refs",
    { "x-a": { $ref: "#/x-b" }, "x-b": { $ref: "#/x-a" }, ...at("post", { body: { $ref: "#/x-a" } }) },
    {},
    "back to itself",
  ],
])("%s: refused", async (_, spec, tool, message) => {
  expect(await refusal({ spec, tool })).toContain(message);
});
