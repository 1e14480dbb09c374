// Whitelists that are generated together share what is read of their spec, and nothing that one of them decides.
import { check, generateAll } from "toolmint";
import { expect, test } from "vitest";
import { depotSpec, inPath, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { said } from "./bins.js";

test("each whitelist gets the tools that it would get alone", async () => {
  const id = { $ref: "#/components/parameters/id" };
  const spec = depotSpec({
    components: { parameters: { id: inPath("id") } },
    paths: {
      "/bins/{id}": { get: { parameters: [id], returns: object({ name: string, pin: string }) } },
      "/bins/all": { get: {} },
      "/files/{id+}": { get: { parameters: [id] } },
    },
  });
  const whitelist = (entry) => {
    const tools = {
      t: { operation: "GET /bins/{id}", ...entry },
      file: { operation: "GET /files/{id+}", output: "all" },
    };
    return { apis: { depot: { spec: "../depot.json", baseUrl: "http://127.0.0.1:1", tools } } };
  };
  const project = scratchProject({
    "depot.json": spec,
    "a/toolmint.yaml": whitelist({ input: { id: { enum: ["b1"], description: "Only one." } }, output: ["name"] }),
    "b/toolmint.yaml": whitelist({ output: "all" }),
  });
  const configs = [project.at("a"), project.at("b")];
  expect(said(await generateAll({ configs }))).toBe("");
  for (const config of configs) expect(said(await check({ config }))).toBe("");
  expect(["a", "b"].map((agent) => project.read(`${agent}/generated/t.ts`).includes("/bins/all"))).toEqual([
    false,
    true,
  ]);
  expect(["t", "file"].map((tool) => project.read(`b/generated/${tool}.ts`).includes("slashes"))).toEqual([
    false,
    true,
  ]);
});
