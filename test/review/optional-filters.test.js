// A `where` argument that may be left out is no widening, unless it lets the model learn more than a call without it.
import { createToolset } from "toolmint/runtime";
import { expect, test } from "vitest";
import { inQuery, integer, listOf, object, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { changesBetween, generated } from "./support.js";

const spec = {
  paths: {
    "/crates": {
      get: {
        parameters: [inQuery("page", integer)],
        returns: listOf(object({ id: integer, label: string, note: string })),
      },
    },
  },
};
const list = (more, where) => ({
  spec,
  tools: { t: { input: null, output: ["id", "label", "note"], ...more, where } },
  files: { "hooks.ts": "export const fine = () => undefined;" },
});
const directionsOf = async (before, after) => (await changesBetween(before, after)).map(({ direction }) => direction);
const BY_LABEL = { label: { match: "contains" } };

test("a new one is neutral, sends nothing, and shows only rows that a call without it shows", async () => {
  expect(await directionsOf(list(), list({}, BY_LABEL))).toEqual(["neutral"]);
  const api = await mockApi();
  const rows = [
    { id: 1, label: "nails" },
    { id: 2, label: "tacks" },
  ];
  api.reply({ json: rows });
  const project = await generated({ ...list({}, BY_LABEL), api: { baseUrl: api.origin } });
  const toolset = createToolset((await project.load()).tools);
  const results = [await toolset.call("t", {}), await toolset.call("t", { label: "tack" })];
  await toolset.close();
  expect(results.map(({ data }) => data)).toEqual([rows, [rows[1]]]);
  expect(api.requests.map(({ line }) => line)).toEqual(["GET /crates", "GET /crates"]);
});

test.for([
  ["a text that does not read the field", { text: "{{#each data}}{{id}} {{/each}}" }],
  ["a cut field", { output: { id: {}, label: { maxChars: 20 } } }],
  ["a cut answer", { maxChars: 500 }],
  ["pages, of which it would read more", { paginate: { style: "page", param: "page", max: 10 } }],
  ["a hook, which is given it", { validate: "./hooks.ts#fine" }],
])("a new one is wider beside %s", async ([, more]) => {
  expect(await directionsOf(list(more), list(more, BY_LABEL))).toContain("wider");
});

test("under a text, one that matches otherwise is wider", async () => {
  const text = { text: "{{#each data}}{{id}} {{/each}}" };
  const changes = await changesBetween(list(text, { label: {} }), list(text, BY_LABEL));
  expect(changes).toContainEqual(expect.objectContaining({ direction: "wider", subject: "the filter label" }));
});

test.for([
  ["required", { label: { required: true } }],
  ["bound", { label: { context: "label" } }],
])("one that was %s is wider", async ([, where]) => {
  expect(await directionsOf(list({}, where), list({}, { label: {} }))).toContain("wider");
});

const flow = { workflows: { w: { description: "Lists crates.", uses: ["t"], run: "./hooks.ts#fine" } } };
const front = { input: null, output: ["id", "label", "note"], where: { label: { required: true } }, fallback: "t" };

test.for([
  ["a workflow gives it", (where) => ({ ...list({}, where), top: flow })],
  ["a hook checks it", (where) => list({ validate: "./hooks.ts#fine" }, where)],
  ["it spares an approval", (where) => list({ approval: { unless: { label: { const: "nails" } } } }, where)],
  [
    "the model reaches it only as the fallback of a tool that requires it",
    (where) => ({ spec, tools: { ...list({ internal: true }, where).tools, front } }),
  ],
])("one that tests another field is wider if %s", async ([, setup]) => {
  expect(await directionsOf(setup({ label: {} }), setup({ note: { as: "label" } }))).toContain("wider");
});
