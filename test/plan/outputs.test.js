import { expect, test } from "vitest";
import { depot, integer, listOf, object, refusal, string } from "../support/depot.js";

const returning = (returns) => ({ paths: { "/bins": { get: { returns } } } });
const keeper = object({ name: string, pin: string });
const stock = returning(
  object({
    rows: listOf(
      object({
        id: string,
        keeper,
        tags: listOf(string),
        owner: { anyOf: [string, keeper] },
        grid: listOf(listOf(keeper)),
      }),
    ),
    labels: { type: "object", additionalProperties: string },
    "odata.count": integer,
    extra: {},
  }),
);
const row = { id: "b1", keeper: { name: "n", pin: "p" }, tags: ["x"], owner: "o1", grid: [[{ name: "g", pin: "p" }]] };
const answer = {
  rows: [row, { owner: { name: "o", pin: "p" } }],
  labels: { "app.io/name": "web", other: "x" },
  "odata.count": 2,
  extra: { a: 1, b: 2 },
};

test.each([
  [["rows.id", "rows.tags"], { rows: [{ id: "b1", tags: ["x"] }, {}] }],
  [["rows.keeper.*"], { rows: [{ keeper: row.keeper }, {}] }],
  [["rows.grid.name"], { rows: [{ grid: [[{ name: "g" }]] }, {}] }],
  [["rows.owner"], { rows: [{ owner: "o1" }, {}] }],
  [["rows.owner", "rows.owner.name"], { rows: [{ owner: "o1" }, { owner: { name: "o" } }] }],
  [["odata.count", "labels.app.io/name"], { "odata.count": 2, labels: { "app.io/name": "web" } }],
  [['labels."app.io/name"'], { labels: { "app.io/name": "web" } }],
  [["extra.a"], { extra: { a: 1 } }],
])("%j keeps just that", async (output, data) => {
  const { call, api } = await depot({ spec: stock, tool: { output } });
  api.reply({ json: answer });
  expect((await call({})).data).toEqual(data);
});

test("a scalar that arrives in place of a subtree is dropped, unless the spec allows anything there", async () => {
  const { call, api } = await depot({ spec: stock, tool: { output: ["rows.keeper.*", "rows.grid.*", "extra.*"] } });
  api.reply({ json: { rows: [{ keeper: "raw", grid: [["raw", row.keeper]] }, { keeper: null }], extra: [1] } });
  expect((await call({})).data).toEqual({ rows: [{ grid: [[row.keeper]] }, { keeper: null }], extra: [1] });
});

test("a path without a schema is taken on trust, with a warning", async () => {
  const { diagnostics } = await depot({ spec: stock, tool: { output: ["extra.a", "labels.x"] } });
  expect(diagnostics).toMatchObject([
    { severity: "warning", message: "The spec has no schema for extra.a, so it is taken on trust." },
  ]);
});

test.each([
  [{ output: ["rows.idd"] }, /no field rows.idd.*Did you mean.*id/],
  [{ output: ["id"] }, /Did you mean rows.id/],
  [{ output: ["rows.keeper"] }, /name, pin/],
  [{ output: ["rows.id.*"] }, /not an object/],
  [{ output: ["rows.*.id"] }, /steps through lists without it/],
  [{ output: ["*"] }, /output: all/],
  [{ output: ["rows.id"], rows: "rows.id" }, /not a list/],
  [{ output: ["rows.id"], text: "{{#each data.rows}}{{keeper.pin}}{{/each}}" }, /reads \{\{keeper.pin\}\}/],
  [{ output: ["rows.id"], text: "{{#each data.rows}}" }, /not a valid Handlebars/],
  [{ output: ["rows.id"], empty: "{{shout input}}" }, /not a helper/],
  [{ output: ["rows.id"], errors: { 404: "{{data.rows}}" } }, /does not have/],
  [{ output: ["rows.id"], cache: { ttl: "1m", when: { "rows.tags": ["x"] } } }, /not among this tool's outputs/],
  [{ output: ["rows.id"], cache: { ttl: "1m", when: "nonempty" } }, /not a cache predicate/],
  [{ output: ["rows.id"], failWhen: { okay: [false] } }, /no field okay/],
])("%j is refused", async (tool, message) => {
  expect(await refusal({ spec: stock, tool })).toMatch(message);
});

test("pages cannot be joined inside another list", async () => {
  const tool = { output: ["rows.grid.name"], rows: "rows.grid", paginate: { style: "page", param: "page", max: 9 } };
  expect(await refusal({ spec: stock, tool })).toContain("inside another list");
});

test("a body without fields needs output: all", async () => {
  expect(await refusal({ spec: returning(listOf(string)), tool: { output: ["id"] } })).toContain("output: all");
});

test("several lists need rows before anything can mean the list", async () => {
  const spec = returning(object({ open: listOf(keeper), shut: listOf(keeper) }));
  const tool = { output: ["open.name", "shut.name"], empty: "None are open." };
  expect(await refusal({ spec, tool })).toContain("Set rows to one of open, shut.");
  const { call, api } = await depot({ spec, tool: { ...tool, rows: "open" } });
  api.reply({ json: { open: [], shut: [{ name: "n" }] } });
  expect((await call({})).text).toContain("None are open.");
});
