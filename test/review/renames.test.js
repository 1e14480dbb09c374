import { generate } from "toolmint";
import { expect, test } from "vitest";
import { inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { changesBetween, changesSince, generated } from "./support.js";

const spec = {
  paths: {
    "/crates": { get: { parameters: [inQuery("q")], returns: listOf(object({ id: integer, label: string })) } },
    "/crates/{id}": { delete: { parameters: [inPath("id", integer)] } },
  },
};
/** A read that a guarded write and a workflow name. */
const named = (name, entry) => ({
  spec,
  tools: {
    [name]: { input: null, output: ["id"], waive: { "unbounded-list": "Few." }, ...entry },
    drop: { operation: "DELETE /crates/{id}", input: { id: { from: `${name}.id` } }, output: "none", requires: [name] },
  },
  top: { workflows: { clear: { description: "Drops every crate.", uses: [name, "drop"], run: "./hooks.ts#clear" } } },
  files: { "hooks.ts": "export const clear = () => null;\n" },
});
const brief = (changes) => changes.map(({ tool, direction, rule }) => `${tool} ${direction} ${rule}`);

test("a renamed tool is one neutral change, whatever names it", async () => {
  expect(await changesBetween(named("list"), named("find"))).toEqual([
    { tool: "find", direction: "neutral", rule: "tool-renamed", message: "It was named `list`." },
  ]);
});

test("a rename hides no widening, in the tool or in those that rely on it", async () => {
  expect(brief(await changesBetween(named("list"), named("find", { input: ["q"], output: ["id", "label"] })))).toEqual([
    "drop wider source-widened",
    "find wider input-added",
    "find wider output-added",
    "find neutral tool-renamed",
  ]);
});

test("twins are paired by their entries, and a copy is a new tool", async () => {
  const [narrow, wide] = [{ output: ["id"] }, { output: ["id", "label"] }];
  expect(
    await changesBetween({ spec, tools: { a: narrow, b: wide } }, { spec, tools: { c: wide, d: narrow, e: wide } }),
  ).toMatchObject([
    { tool: "e", rule: "tool-added" },
    { tool: "c", message: "It was named `b`." },
    { tool: "d", message: "It was named `a`." },
  ]);
});

test("a renamed API is one neutral change, and hides no new address", async () => {
  const project = await generated({ ...named("list"), api: { waive: { "vague-description": "Known." } } });
  const edit = (from, to) => project.write("toolmint.yaml", project.read("toolmint.yaml").replaceAll(from, to));
  const changes = async () => brief(await changesSince(project, project.at("toolmint.lock.json")));
  edit("  depot:", "  yard:");
  expect(await changes()).toEqual(["null neutral api-renamed"]);
  edit("127.0.0.1:1", "127.0.0.1:2");
  expect(await changes()).toEqual(expect.arrayContaining(["list wider base-url-changed", "null neutral api-renamed"]));
  expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
});

test("a tool that moves to an API that was already there is wider", async () => {
  const project = await generated({ spec, tool: { output: ["id"] } });
  const api = (tools) => ({ spec: "depot.json", baseUrl: "http://127.0.0.1:1", tools });
  const t = { operation: "GET /crates", output: ["id"] };
  project.write("toolmint.yaml", { apis: { depot: api({ t }), yard: api(null) } });
  await generate({ config: project.config });
  project.write("toolmint.yaml", { apis: { depot: api(null), yard: api({ t }) } });
  expect(brief(await changesSince(project, project.at("toolmint.lock.json")))).toEqual(["t wider behaviour-changed"]);
});
