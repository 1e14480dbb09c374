import fs from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { depot, inQuery, listOf, object, string } from "../support/depot.js";

const node = { $ref: "#/components/schemas/Record" };
const spec = {
  paths: {
    "/bins": {
      get: {
        operationId: "listBins",
        parameters: [inQuery("zone", { type: "string", format: "date" })],
        returns: listOf(object({ id: string })),
      },
    },
    "/trees": { post: { body: object({ root: node }), returns: node } },
  },
  components: {
    schemas: {
      Record: object({
        leaf_marker: string,
        children: listOf(node),
        nothing: object({}, { additionalProperties: false }),
      }),
    },
  },
};
const tools = {
  list_bins: { output: ["id"] },
  plant_tree: { operation: "POST /trees", text: "Planted {{data.leaf_marker}}." },
};
const baseUrl = "https://depot.example";

const filesOf = (project) =>
  Object.fromEntries(fs.readdirSync(project.at("generated")).map((name) => [name, project.read(`generated/${name}`)]));
const importsOf = (text) => [...text.matchAll(/^import .* from "(.*)";$/gm)].map(([, module]) => module);

test("a tool's file is its origin, its input, its types and a descriptor", async () => {
  const { project } = await depot({ spec, tools, api: { baseUrl } });
  await expect(project.read("generated/list_bins.ts")).toMatchFileSnapshot("list_bins.ts.snap");
});

test("the same tools give the same bytes, in any folder and in any order", async () => {
  const reversed = Object.fromEntries(Object.entries(tools).reverse());
  const first = await depot({ spec, tools, api: { baseUrl } });
  const second = await depot({ spec, tools: reversed, api: { baseUrl } });
  expect(Object.keys(filesOf(first.project))).toContain("shared-schemas.ts");
  expect(filesOf(second.project)).toEqual(filesOf(first.project));
});

test("only a tool with a template imports the templates", async () => {
  const { project } = await depot({
    spec,
    tools: { ...tools, plain_words: { input: [], output: ["id"], empty: "No bins." } },
  });
  const files = filesOf(project);
  expect(importsOf(files["plain_words.ts"])).toEqual(["toolmint/runtime", "zod"]);
  expect(importsOf(files["plant_tree.ts"])).toEqual([
    "toolmint/runtime",
    "toolmint/runtime/templates",
    "zod",
    "./shared-schemas.js",
  ]);
});

test("importExtension: ts names every file as it is on disk", async () => {
  const { project } = await depot({
    spec,
    tools: { plant_tree: { operation: "POST /trees", validate: "./hooks.mts#allow" } },
    top: { importExtension: "ts" },
    files: { "hooks.mts": "export const allow = () => undefined;" },
  });
  const relative = Object.values(filesOf(project))
    .flatMap(importsOf)
    .filter((module) => module.startsWith("."));
  expect(relative.sort()).toEqual(["../hooks.mts", "./plant_tree.ts", "./shared-schemas.ts"]);
});

test("any tool name gets an export and a file of its own", async () => {
  const expected = {
    delete: "deleteTool",
    delete_tool: "delete_tool",
    tools: "toolsTool",
    index: "index",
    nul: "nul",
    input: "input",
    z: "z",
    format: "format",
    operation_tool: "operationTool",
    top10: "top10",
    top_10: "top_10",
    get_v2_bins: "getV2Bins",
    _a: "_a",
    _a_input: "_aInput",
  };
  const named = Object.fromEntries(Object.keys(expected).map((name) => [name, {}]));
  const { generated, project } = await depot({ spec, tools: { ...named, schemas: tools.plant_tree } });
  for (const [name, exported] of Object.entries(expected)) expect(generated[exported].name).toBe(name);
  expect(generated.tools).toHaveLength(Object.keys(expected).length + 1);
  expect(project.exists("generated/nul.ts")).toBe(false);
  expect(await project.typecheck()).toMatchObject({ code: 0, output: "" });
});

async function bundleOfOneTool() {
  const { project } = await depot({
    spec,
    tools,
    files: { "one.ts": 'export { listBins } from "./generated/index.js";' },
  });
  const { outputFiles } = await build({
    entryPoints: [project.at("one.ts")],
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
    platform: "node",
    logLevel: "error",
    external: ["zod", "undici", "lru-cache"],
  });
  return outputFiles[0];
}

test("a bundle of one tool holds no other", async () => {
  const { text } = await bundleOfOneTool();
  expect(text).toContain("list_bins");
  expect(text).not.toMatch(/plant_tree|leaf_marker|handlebars/i);
});
