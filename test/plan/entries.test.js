import { generate } from "toolmint";
import { expect, test } from "vitest";
import { depot, depotFiles, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

const spec = {
  components: {
    securitySchemes: { key: { type: "apiKey", in: "header", name: "X-Key" }, login: { type: "http", scheme: "basic" } },
  },
  paths: {
    "/bins": {
      get: {
        operationId: "listBins",
        parameters: [inQuery("page", integer), inQuery("q")],
        returns: listOf(object({ id: string, pin: string })),
      },
      post: { operationId: "twin", body: object({ id: string, kg: integer }) },
    },
    "/keys": { get: { operationId: "twin", security: [{ login: [] }] } },
  },
};
const write = { operation: "POST /bins" };

test.each([
  [{ tool: { operation: "listBin" } }, /Did you mean.*listBins/],
  [{ tool: { operation: "PUT /bins" } }, /GET \/bins or POST \/bins/],
  [{ tool: { operation: "twin" } }, /Several operations/],
  [{ tool: { ...write, cache: { ttl: "1m" } } }, /Only a read can have a cache/],
  [{ tool: { ...write, retry: 1 } }, /idempotencyKey/],
  [{ tool: { ...write, contentType: "text/csv" } }, /It takes application\/json/],
  [{ tool: { ...write, omit: "all" } }, /omit is for a PUT/],
  [{ tool: { ...write, approval: { unless: { weight: { maximum: 1 } } } } }, /not among this tool's arguments/],
  [{ tool: { ...write, approval: { unless: { id: { maxItems: 1 } } } } }, /cannot apply/],
  [{ tool: { ...write, approval: { unless: {} } } }, /no conditions/],
  [{ tool: { paginate: { style: "cursor", param: "q", max: 5 } } }, /needs next/],
  [{ tool: { input: { page: { value: 1 } }, paginate: { style: "page", param: "page", max: 5 } } }, /is bound/],
  [{ tool: { requires: ["tt"] } }, /no tool tt/],
  [{ tools: { a: { requires: ["b"] }, b: { requires: ["a"] } } }, /before it could be called/],
  [{ tools: { a: { fallback: "b" }, b: write } }, /must both be reads/],
  [{ tools: { a: { fallback: "b" }, b: { input: ["q"] } } }, /differ in page/],
  [
    { tools: { a: { output: ["id"] }, b: { ...write, input: { id: { from: "a.pin" } } } } },
    /not among the outputs of a/,
  ],
  [{ api: { auth: { kee: { env: "K" } } } }, /no security scheme kee.*key/],
  [{ api: { auth: { login: { env: "K" } } } }, /username, password/],
  [{ api: { auth: { key: { env: "K" } } }, tool: { operation: "GET /keys" } }, /needs login/],
  [{ api: { baseUrl: "localhost:80" } }, /http or https URL/],
  [{ api: { baseUrl: null } }, /no absolute server/],
  [{ api: { headers: { "X-A": "a\nb" } } }, /line break/],
  [{ api: { spec: "gone.yaml" } }, /There is no file gone.yaml/],
])("%j is refused", async (setup, message) => {
  expect(await refusal({ spec, ...setup })).toMatch(message);
});

test("every error is told in one run, each at its line", async () => {
  const tools = {
    a: { operation: "nope" },
    b: { input: ["qq"], output: ["idd"] },
    c: { aproval: true },
    d: { requires: ["c"] },
  };
  const project = scratchProject(depotFiles({ spec, tools }));
  const { diagnostics } = await generate({ config: project.config });
  expect(diagnostics.map(({ place }) => place.excerpt.trim()).sort()).toEqual([
    "- idd",
    "- qq",
    "aproval: true",
    "operation: nope",
  ]);
});

test("a description comes from the summary and the description, else from the route", async () => {
  const paths = {
    "/a": { get: { summary: "Lists bins. Unused.", description: "Unused." } },
    "/b": {
      get: {
        description: "<p>Lists <b>old</b> [bins](https://example.com).</p><p>More.</p>",
        parameters: [{ ...inQuery("q"), description: "A label, e.g. North. Ignored if blank." }],
      },
    },
    "/c": { get: {} },
  };
  const tools = Object.fromEntries(
    ["a", "b", "c"].map((name) => [name, { operation: `get /${name}`, description: null }]),
  );
  const definitions = (await depot({ spec: { paths }, tools })).toolset.definitions();
  expect(definitions.map(({ description }) => description)).toEqual([
    "Lists bins. Unused.",
    "Lists old [bins](https://example.com).\n\nMore.",
    "GET /c",
  ]);
  expect(definitions[1].inputSchema.properties.q.description).toBe("A label, e.g. North. Ignored if blank.");
});
