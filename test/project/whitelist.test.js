import fs from "node:fs";
import Ajv from "ajv";
import fc from "fast-check";
import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { root } from "../support/project.js";
import { binsProject, HEAD, said, typedProject } from "./bins.js";

const TOOL = "    tools:\n      t:\n        operation: listBins\n        output: [id]\n";
const CLEAN = HEAD + TOOL;

async function lockOf(text) {
  const project = typedProject(text);
  expect(said(await generate({ config: project.config }))).toBe("");
  return JSON.parse(project.read("toolmint.lock.json"));
}

async function faultsOf(text) {
  const project = typedProject(text);
  const result = await generate({ config: project.config });
  expect([result.ok, project.exists("generated"), project.exists("toolmint.lock.json")]).toEqual([false, false, false]);
  return said(result);
}

describe("a whitelist as people save it", () => {
  test.each(
    Object.entries({
      "a byte-order mark": `\uFEFF${CLEAN}`,
      CRLF: CLEAN.replaceAll("\n", "\r\n"),
      CR: CLEAN.replaceAll("\n", "\r"),
      "document markers": `---\n${CLEAN}...\n`,
      "a YAML 1.1 directive": `%YAML 1.1\n---\n${CLEAN}`,
      JSON: JSON.stringify(parse(CLEAN)),
      "a merged anchor": `x-base: &base { operation: dropBin, output: [id] }\n${HEAD}    tools:\n      t: { operation: listBins, <<: *base }\n`,
    }),
  )("%s gives the same lock", async (_, text) => {
    expect(await lockOf(text)).toEqual(await lockOf(CLEAN));
  });

  test("toolmint.yml is found, and its folder may stand for it", async () => {
    const project = typedProject(CLEAN);
    fs.renameSync(project.config, project.at("toolmint.yml"));
    expect((await generate({ config: project.dir })).ok).toBe(true);
    expect((await project.toolmint("generate")).stdout).toContain("up to date");
  });

  test("what looks like a number keeps its characters", async () => {
    const headers =
      "    headers: { X-Version: 2.10, X-On: true, X-Day: 2024-01-02, X-Rev: { value: 1.0 }, X-Id: 007 }\n";
    const lock = await lockOf(`${HEAD}${headers}${TOOL}        input: { q: { value: 9007199254740993 } }\n`);
    const { reach } = lock.tools.t;
    expect(
      Object.values(reach.headers)
        .map(({ value }) => value)
        .sort(),
    ).toEqual(["007", "1.0", "2.10", "2024-01-02", "true"]);
    expect(reach.request.inputs[0].value).toBe("9007199254740993");
  });

  test("status keys and a lone template need no quotes", async () => {
    const lock = await lockOf(`${CLEAN}        errors:\n          404: {{detail}}\n`);
    expect(lock.tools.t.reach.errors).toEqual({ 404: "{{detail}}" });
  });
});

describe("faults", () => {
  test.each([
    ["        aproval: true\n", '9:9 Unknown key "aproval". Did you mean "approval"?'],
    ["        input: { q: { minLenght: 2 } }\n", '9:23 Unknown key "minLenght". Did you mean "minLength"?'],
    ["        input: [{ q: { requried: true } }]\n", '9:24 Unknown key "requried". Did you mean "required"?'],
    ["        approval: { unles: {} }\n", '9:21 Unknown key "unles". Did you mean "unless"?'],
    ["        approval: yes\n", '9:9 "approval" must be true or false or a map.'],
    ["        idempotencyKey: true\n", '9:9 "idempotencyKey" must be text.'],
    ["        timeout: 10\n", '9:9 "timeout" must be a duration such as 500ms, 10s, 5m or 1h.'],
    ["        effect: reed\n", '9:9 "effect" must be read, write, or destructive. Did you mean "read"?'],
    ["        input: q\n", '9:9 "input" must be all, a list, or a map. A list is written [q].'],
    ["        output: all\n", '9:9 The key "output" is given twice. Remove or rename one.'],
    ["        input: { __proto__: { value: 1 } }\n", "9:18 __proto__ cannot be a key. Qualify it: query.__proto__."],
    ["        empty: {{input.q}} is unknown\n", /^9:\d+ This is not valid YAML.*needs quotes/],
    ["        empty: Note: none\n", /^9:\d+ This is not valid YAML.*needs quotes/],
    [
      "        input: { q: { value: 1.10 } }\n",
      '9:23 1.10 may be a number or text. Write 1.1 for the number, or "1.10" for the text.',
    ],
    ["        retry:\u00a01\n        timeout: 1s\n", /Line 9 has a no-break space/],
    ["\tretry: 1\n", /Indent with spaces/],
    ["        input: *nowhere\n", /^9:16 No anchor &nowhere/],
    ["        input: &loop [*loop]\n", /more than 100 levels deep/],
    ["      Find-Bins: { operation: listBins, output: all }\n", /^9:7 The name "Find-Bins" must be snake_case/],
    ["      u: { operation: listBins }\n", /^9:7 "u" needs the key "output"\. List/],
    ["      u: { operation: listBins, ouptut: all }\n", '9:33 Unknown key "ouptut". Did you mean "output"?'],
    ["    bind: { q: { contxt: a } }\n", '9:18 Unknown key "contxt". Did you mean "context"?'],
    ["    auth: { b: { username: a, pasword: b } }\n", '9:31 Unknown key "pasword". Did you mean "password"?'],
    ["    headers: { A: { env: A, value: b } }\n", '9:16 "A" needs exactly one of value, env and context.'],
    [`${HEAD.replace("apis:\n  depot", "  other")}${TOOL}`, /^13:7 The API "depot" already has a tool named "t"/],
    ["      findBins: { operation: listBins, output: all }\n", /Write find_bins\.$/],
    ["      u: listBins\n", /^9:7 "u" must be a map\. A tool needs `operation` and `output`/],
    ['      u: { operation: listBins, output: "*" }\n', /Did you mean "all"\?$/],
    ["    u: { operation: listBins, output: all }\n", /^9:5 Unknown key "u"\. If this is a tool, it belongs/],
    ["    cache: { ttl: 1s }\n", /^9:5 Unknown key "cache"\. It is a key of a tool/],
    ["        baseUrl: x\n", /^9:9 Unknown key "baseUrl"\. It is a key of an API/],
    ["        cache: 60s\n", '9:9 "cache" must be a map. Write { ttl: 60s }.'],
    ["        input: { q: { max: 3 } }\n", '9:23 Unknown key "max". Did you mean "maximum"?'],
    ["        input: { q: north }\n", /^9:18 "q" must be a map\. To fix its value, write \{ value/],
    ["    auth: { bearer: $TOKEN }\n", /^9:13 "bearer" must be a map\..*\{ env: NAME \}/],
    ["    bind: { q: { env: $ZONE } }\n", '9:18 "env" must be the name of a variable, without $.'],
    ["x-note: no anchor\n", /^9:1 Unknown key "x-note"/],
  ])("%j", async (more, expected) => {
    const faults = await faultsOf(CLEAN + more);
    if (typeof expected === "string") expect(faults).toBe(expected);
    else expect(faults).toMatch(expected);
  });

  test.each(["", "# nothing\n", "[]", "text", "apis:\n", "apis: { depot: 1 }", "outDir: x"])(
    "%j is refused",
    async (text) => {
      expect(await faultsOf(text)).toMatch(/must be a map|needs the key "apis"/);
    },
  );

  test("faults of shape and of meaning come in one run", async () => {
    const tools =
      "      a: { operation: listBin, output: all, aproval: true }\n      b: { operation: listBins, output: [idd] }\n";
    const faults = await faultsOf(`outdir: x\n${CLEAN}${tools}      c: 4\n`);
    for (const word of ["outDir", "approval", "listBins", "idd", '"c"']) expect(faults).toContain(word);
  });

  test("a spec in its place is one fault", async () => {
    expect(await faultsOf("openapi: 3.1.0\ninfo: {}\npaths: {}\n")).toMatch(/^1:1 This is a spec.*toolmint init.*$/);
  });

  test("UTF-16 with a byte-order mark is read, and Latin-1 is refused by name", async () => {
    expect(await lockOf(Buffer.from(`\uFEFF${CLEAN}`, "utf16le"))).toEqual(await lockOf(CLEAN));
    expect(await faultsOf(Buffer.from(`${CLEAN}# caf\xe9\n`, "latin1"))).toContain("UTF-8");
  });

  test("aliases cannot expand without end", async () => {
    const levels = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
    expect(await faultsOf(["x-0: &a0 [x]", ...levels, CLEAN].join("\n"))).toContain("more than 2000000 values");
  });

  test("no damage to the text makes generate throw", async () => {
    const project = typedProject(CLEAN);
    const piece = fc.constantFrom(
      ..."{}[]:,-&*!|>#'\"?\n\t 0~",
      "<<: ",
      "__proto__",
      "constructor: ",
      "&a ",
      "*a",
      "!!set ",
    );
    const edits = fc.array(fc.tuple(fc.nat(CLEAN.length), fc.nat(12), piece), { minLength: 1, maxLength: 3 });
    const survives = fc.asyncProperty(edits, async (cuts) => {
      project.write(
        "toolmint.yaml",
        cuts.reduce((text, [at, gone, put]) => text.slice(0, at) + put + text.slice(at + gone), CLEAN),
      );
      const { ok, diagnostics } = await generate({ config: project.config, accept: true });
      expect(ok || diagnostics.every(({ place }) => place)).toBe(true);
    });
    await fc.assert(survives, { seed: 7, numRuns: 400 });
  });
});

test("the published JSON Schema takes our whitelist, and refuses a misspelt key", () => {
  const schema = JSON.parse(fs.readFileSync(`${root}/dist/whitelist.schema.json`, "utf8"));
  const isValid = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  expect(isValid(parse(fs.readFileSync(`${root}/toolmint.yaml`, "utf8")))).toBe(true);
  expect(isValid(parse(`${CLEAN}        aproval: true\n`))).toBe(false);
});

test("editors are offered only the keys that a workflow's argument takes, and another says what to do", async () => {
  const schema = JSON.parse(fs.readFileSync(`${root}/dist/whitelist.schema.json`, "utf8"));
  const isValid = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  const flows = (rules) => ({
    flow: { description: "Counts.", uses: ["t"], run: "./flow.ts#run", args: { a: rules } },
  });
  expect(isValid({ apis: {}, workflows: flows({ required: false, from: "$user", default: "x", maxLength: 3 }) })).toBe(
    true,
  );

  const files = { "flow.ts": "export const run = () => 1;" };
  const refused = { value: 1, env: "A", context: "a", prefix: "a", secret: true, as: "b", slashes: true, sameAs: "b" };
  for (const [key, value] of Object.entries({ ...refused, template: "a", args: {}, labels: {}, convert: "base64" })) {
    const workflows = flows({ [key]: value });
    expect([key, isValid({ apis: {}, workflows })]).toEqual([key, false]);
    const { config } = binsProject({ top: { workflows }, files });
    expect(said(await generate({ config }))).toMatch(
      new RegExp(`^\\S+ a is an argument of a workflow.* Remove ${key}\\.`),
    );
  }
});
