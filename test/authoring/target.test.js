// `add` suggests the read of the record that a write acts on.
import { generate } from "toolmint";
import { expect, test } from "vitest";
import { depotFiles, inPath, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

const order = object({ id: string, status: string });
const parameters = [inPath("id")];
const spec = {
  paths: {
    "/orders": { get: { returns: listOf(order) }, post: { body: order }, delete: {} },
    "/orders/{id}": { parameters, get: { operationId: "getOrder", returns: order }, delete: {} },
    "/orders/{id}/notes": { parameters, get: { returns: listOf(order) }, post: {}, delete: {} },
  },
};
const renamed = { find: { operation: "getOrder", input: { id: { as: "order_id" } }, output: ["status"] } };

// biome-ignore format: one case a line
test.for([
  [{}, ["DELETE /orders/{id}"], "# target: get_order # ", "It needs a tool for getOrder."],
  [{}, ["getOrder", "POST /orders/{id}/notes"], "# target: get_order # ", "to see.\n"],
  [{}, ["getOrder", "DELETE /orders/{id}/notes"], "# target: get_order # ", "to see.\n"],
  [renamed, ["DELETE /orders/{id}"], "# target: find # ", "to see.\n"],
])("a write gets a suggestion that generates (%#)", async ([tools, selectors, start, end]) => {
  const project = scratchProject(depotFiles({ spec, tools: { list: { output: ["id"] }, ...tools } }));
  await project.toolmint("add", ...selectors);
  const text = project.read("toolmint.yaml");
  expect([text.includes(start), text.includes(end)]).toEqual([true, true]);
  if (end.includes("needs")) await project.toolmint("add", "getOrder");
  project.write("toolmint.yaml", project.read("toolmint.yaml").replace("# target:", "target:"));
  expect(await generate({ config: project.config })).toMatchObject({ ok: true, diagnostics: [] });
});

test("a read, and a write to a collection, get none", async () => {
  const project = scratchProject(depotFiles({ spec, tools: { list: { output: ["id"] } } }));
  const { code } = await project.toolmint("add", "POST /orders", "DELETE /orders", "GET /orders/{id}/notes");
  expect(code).toBe(0);
  expect(project.read("toolmint.yaml")).not.toContain("target");
});
