import { generate } from "toolmint";
import { expect, test } from "vitest";
import { depot, depotFiles, integer, listOf, object, refusal, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

const pod = object({ space: string, name: string, count: integer, on: { type: "string", format: "date" } });
const spec = {
  paths: {
    "/pods": {
      get: { operationId: "pods.list", returns: listOf(pod) },
      post: { body: { ...pod, required: ["space", "name", "count"] } },
    },
  },
};
const setup = (entry) => ({ spec, tools: { a: {}, b: {}, t: { operation: "POST /pods", ...entry } } });
const rules = (more) => ({ input: { space: {}, name: {}, count: {}, ...more } });
const sameRow = ["space", "name"];

test.each([
  [rules({ name: { from: ["a.name", "$usr"] } }), /\$usr is not a source. Write \$user/],
  [rules({ name: { from: ["c.name"] } }), /no tool c/],
  [rules({ name: { linksFrom: "a" } }), /linksFrom needs a tool and an output path/],
  [rules({ count: { linksFrom: "$user" } }), /count holds no text/],
  [{ ...rules({ space: { from: "a.space" } }), sameRow }, /name has no from/],
  [
    { ...rules({ space: { from: "a.space" }, name: { from: ["b.name", "$user"] } }), sameRow },
    /No one tool is a source/,
  ],
  [{ ...rules({ space: { from: "a.space" } }), sameRow: ["space", "space"] }, /names space twice/],
  [{ maxTotal: { cuont: 5 } }, /cuont is not among this tool's arguments.*count/],
  [rules({ name: { from: "pods.list.name" } }), /^pods.list is an operationId.*allows it: a.name.$/],
  [{ requires: ["pods.list"] }, /operationId.*allows it: a.$/],
  [rules({ name: { from: "getNode.name" } }), /^The whitelist has no tool getNode. It has a, b, t.$/],
  [{ maxTotal: 50 }, /must be a map. Name the argument/],
  [{ approval: { unless: { count: 50 } } }, /maximum: 50/],
  [rules({ name: { type: "number", maximum: 5 } }), /this type cannot apply to it. Leave type out/],
  [rules({ count: { labels: { few: 1, many: 2 } } }), /code comes first: \{ 1: few, 2: many \}/],
  [{ maxTotal: { on: 5 } }, /on is not a number/],
  [{ approval: { unless: { on: { total: 5 } } } }, /total cannot apply/],
  [{ approval: { message: "Restart {{input.nmae}}?" } }, /input.nmae.*name/],
  [{ approval: { message: "Restart {{data}}?" } }, /reads \{\{data\}\}/],
  [{ approval: { unless: {}, message: "Restart?" } }, /unless has no conditions/],
])("%j is refused", async (entry, message) => {
  expect(await refusal(setup(entry))).toMatch(message);
});

test("labels that may be the wrong way round are warned of, where any text is a code", async () => {
  const warnings = async (labels) => (await depot(setup(rules({ name: { labels } })))).diagnostics;
  expect(await warnings({ draft: 1 })).toMatchObject([{ hint: "The API's code comes first: { 1: draft }." }]);
  expect(await warnings({ 1: "draft" })).toEqual([]);
});

test("a bound that no absolute value meets is warned of", async () => {
  const warnings = async (count) => (await depot(setup({ approval: { unless: { count } } }))).diagnostics;
  expect(await warnings({ maximum: -5 })).toMatchObject([{ message: expect.stringContaining("every call asks") }]);
  expect(await warnings({ maximum: -5, minimum: -9 })).toEqual([]);
});

test("a workflow's list that must be vouched for cannot be empty", async () => {
  const args = { names: { items: { type: "string" }, from: "a.name" }, notes: { items: { type: "string" } } };
  const top = { workflows: { w: { description: "Restarts pods.", args, uses: ["t"], run: "./flow.ts#run" } } };
  const { generated } = await depot({ ...setup({}), top, files: { "flow.ts": "export const run = () => null;" } });
  const { names, notes } = generated.w.inputSchema.properties;
  expect([names.minItems, notes.minItems]).toEqual([1, undefined]);
});

test("a fault is told at its line", async () => {
  const project = scratchProject(depotFiles(setup({})));
  const entry = [
    "t:",
    "  operation: POST /pods",
    "  input: all",
    "  output: none",
    "  maxTotal:",
    "    count: 5",
    "    on: 5",
  ];
  const lines = ["apis:", "  depot:", "    spec: depot.json", "    baseUrl: http://127.0.0.1:1", "    tools:"];
  project.write("toolmint.yaml", [...lines, ...entry.map((line) => `      ${line}`)].join("\n"));
  const { diagnostics } = await generate({ config: project.config });
  expect(diagnostics.filter(({ severity }) => severity === "error")).toMatchObject([{ place: { line: 12 } }]);
});
