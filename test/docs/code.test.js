import fs from "node:fs";
import path from "node:path";
import { generate } from "toolmint";
import { expect, test } from "vitest";
import { TSC } from "../support/compiler.js";
import { root, run } from "../support/project.js";
import { crmProject, examples, readFromRoot } from "./pages.js";

/** These need a framework or a provider's client. test/frameworks runs their longer forms, from examples/. */
const needsFramework = ({ code }) => /from "ai"|\bclient\.|\b(generateText|buildGraph)\(/.test(code);
/** test/runtime/workflow.test.js runs this one, with a spec of its own. */
const isWorkflow = ({ code }) => code.includes("DropLabelWorkflow");
const isExcerpt = ({ code }) => /^\/\/ …$/m.test(code);

test("the TypeScript and JavaScript examples type-check against the demo's tools", async () => {
  const project = crmProject();
  expect((await generate({ config: project.config })).ok).toBe(true);
  for (const name of ["node_modules/@keyv", "node_modules/@smithy", "node_modules/undici"])
    fs.symlinkSync(path.join(root, name), project.at(name), "junction");
  project.write("free-names.d.ts", readFromRoot("test/docs/free-names.d.ts"));

  const checked = [...examples("ts"), ...examples("js")].filter(
    (example) => !needsFramework(example) && !isWorkflow(example) && !isExcerpt(example),
  );
  expect(checked.length).toBeGreaterThan(10);
  for (const { at, code } of checked) project.write(`${path.basename(at).replace(":", "-")}.ts`, code);
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    lib: ["es2023"],
    types: ["node"],
  };
  project.write("tsconfig.json", { compilerOptions });
  expect(await run(process.execPath, [TSC], { cwd: project.dir })).toMatchObject({ code: 0, output: "" });
});
