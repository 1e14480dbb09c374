import Ajv from "ajv";
import { generate, review } from "toolmint";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { said } from "../project/bins.js";
import { depotFiles, inQuery } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { crmProject, examples, readFromRoot } from "./pages.js";

const ajv = new Ajv({ strict: false, validateFormats: false });
for (const kind of ["whitelist", "policy"]) ajv.addSchema(JSON.parse(readFromRoot(`dist/${kind}.schema.json`)), kind);

async function generates(whitelist) {
  const { config } = crmProject({ "toolmint.yaml": whitelist });
  expect(said(await generate({ config }))).toBe("");
  const { findings } = await review({ config });
  expect(findings.filter(({ rule }) => rule === "unknown-rule" || rule === "unused-waiver")).toEqual([]);
}

async function mends(overlay) {
  const spec = { paths: { "/bins": { get: { parameters: [inQuery("size", { type: "whole" }), inQuery("legacy")] } } } };
  const project = scratchProject({ ...depotFiles({ spec, api: { overlays: ["mends.yaml"] } }), "mends.yaml": overlay });
  expect(said(await generate({ config: project.config }))).toBe("");
}

/** Whether an excerpt is a policy, or fits some place in a whitelist. */
function fitsSchema(keys) {
  const withApis = (apis) =>
    Object.fromEntries(Object.entries(apis).map(([name, api]) => [name, { spec: "spec.yaml", tools: null, ...api }]));
  const top = (given) => ({ ...given, apis: withApis(given.apis ?? {}) });
  const api = (given) => top({ apis: { api: given } });
  const places = [
    top(keys),
    api(keys),
    api({ tools: keys }),
    api({ tools: { tool: { operation: "operation", output: "none", ...keys } } }),
    top({ workflows: { flow: { description: "A workflow.", uses: ["tool"], run: "./flow.ts#flow", ...keys } } }),
  ];
  return ajv.validate("policy", keys) || places.some((whitelist) => ajv.validate("whitelist", whitelist));
}

// The README's entry and the CI jobs run in commands.test.js.
const isCiJob = ({ page, code }) => page === "docs/ci.md" && /npx toolmint |^\s*- uses: /m.test(code);
const shown = examples("yaml").filter(
  (example) => example.page !== "README.md" && !isCiJob(example) && parse(example.code),
);

test.each(shown.map(({ at, code }) => [at, code]))("the YAML at %s is valid", async (_, code) => {
  const value = parse(code);
  if (value.apis?.crm?.spec === "specs/crm.yaml") await generates(code);
  else if (value.overlay) await mends(code);
  // The rest are excerpts, or need specs that are not here.
  else expect(fitsSchema(value)).toBe(true);
});

test("an excerpt with a misspelt key fits nowhere", () => {
  for (const keys of [{ aproval: true }, { input: { q: { form: "$user" } } }, { rules: { one: { denny: {} } } }])
    expect(fitsSchema(keys)).toBe(false);
});
