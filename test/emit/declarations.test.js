import { expect, test } from "vitest";
import { TSC } from "../support/compiler.js";
import { depot, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { run } from "../support/project.js";

test("every generated file passes isolatedDeclarations, with the types that its validator has", async () => {
  const ref = { $ref: "#/components/schemas/Crate" };
  const body = object({ crate: ref, note: string, size: object({ kg: integer }) }, { required: ["crate"] });
  const neighbours = Array.from({ length: 12 }, (_, index) => [`/bins/neighbour-${index}`, { post: {} }]);
  const spec = {
    paths: {
      "/bins/{id}": { post: { parameters: [inPath("id"), inQuery("limit", integer)], body, returns: ref } },
      ...Object.fromEntries(neighbours),
    },
    components: { schemas: { Crate: object({ inner: listOf(ref) }) } },
  };
  const hooks = `import type { FlowWorkflow, TInput } from "./generated/index.js";
    export const flow: FlowWorkflow<number> = ({ days }) => days;
    export const isFew = ({ limit }: { limit: number }): undefined => void limit;
    export const given: TInput = { id: "a", crate: {}, note: undefined };
    // @ts-expect-error a required argument
    export const lacking: TInput = { id: "a" };`;
  const flow = {
    description: "Waits.",
    args: { days: { type: "integer", default: 1 } },
    uses: ["t"],
    run: "./hooks.ts#flow",
  };
  const tool = { input: { limit: { default: 5 }, crate: null, note: null, size: null }, validate: "./hooks.ts#isFew" };
  const { project } = await depot({ spec, tool, top: { workflows: { flow } }, files: { "hooks.ts": hooks } });
  expect(["shared-schemas", "other-paths"].map((name) => project.exists(`generated/${name}.ts`))).toEqual([true, true]);

  const flags = `--strict --exactOptionalPropertyTypes --isolatedDeclarations --declaration --emitDeclarationOnly
    --outDir out --skipLibCheck --module nodenext --types node generated/index.ts`.split(/\s+/);
  expect(await run(process.execPath, [TSC, ...flags], { cwd: project.dir })).toMatchObject({ code: 0, output: "" });
});
