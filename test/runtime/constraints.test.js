// The patterns of a run's JSON Schema `constraints`.
import { createToolset, defineTool } from "toolmint/runtime";
import { expect, test } from "vitest";
import { z } from "zod";
import { root, run } from "../support/project.js";

const echo = defineTool({ name: "t", description: "Echoes.", input: z.looseObject({}), execute: () => "made" });
const textUnder = async (t, args) =>
  (await createToolset([echo]).forCaller({ constraints: { t } }).call("t", args)).text;

const code = { pattern: "^b\\d$" };
const small = { maximum: 5 };

test.each([
  [{ properties: { id: code } }, { id: "b1" }, { id: "c1" }, "arguments. id: String does not match pattern. Change"],
  [{ properties: { id: { not: code } } }, { id: "c1" }, { id: "b1" }, "id: "],
  [{ properties: { id: { $ref: "#/$defs/code" } }, $defs: { code } }, { id: 7 }, { id: "c1" }, "not match pattern"],
  [{ properties: { a: code, b: code }, required: ["b"] }, { b: "b1" }, { a: "b1", b: "c1" }, "b: String"],
  [{ properties: { to: { pattern: "org$", format: "email" } } }, { to: "a@b.org" }, { to: "org" }, '"email"'],
  [{ propertyNames: code }, { b1: 1 }, { c1: 1 }, "not match pattern"],
  [{ patternProperties: { "^n": small } }, { "n.(": 5, other: 6 }, { "n.(": 6 }, "greater than 5"],
  [{ patternProperties: { "^n": small, n$: { minimum: 2 } } }, { n: 3 }, { n: 6 }, "greater than 5"],
  [{ patternProperties: { "^n": true }, additionalProperties: false }, { n: 1 }, { "": 1 }, "additional"],
])("%j is judged as JSON Schema says", async (schema, fitting, unfitting, fault) => {
  expect(await textUnder(schema, fitting)).toContain("made");
  expect(await textUnder(schema, unfitting)).toContain(fault);
});

test("a pattern that cannot be run denies", async () => {
  expect(await textUnder({ properties: { id: { not: { pattern: "(" } } } }, { id: "b1" })).toMatch(/not be checked/);
});

// In a process of its own, which a stall cannot take the other tests down with.
test.each(["node", "workerd"])("a pattern that backtracks is stopped and denies, on %s", async (platform) => {
  const program = `
    import { createToolset, defineTool } from "toolmint/runtime";
    import { z } from "zod";
    const tool = defineTool({ name: "t", description: "", input: z.looseObject({}), execute: () => "made" });
    const [pattern, long] = ["^(a+)+$", "a".repeat(60) + "!"];
    for (const [t, args] of [
      [{ properties: { id: { not: { pattern } } } }, { id: long }],
      [{ patternProperties: { [pattern]: false } }, { [long]: 1 }],
      [{ properties: { id: { pattern } } }, { id: "aaa", note: long }],
    ]) {
      const { ok, text } = await createToolset([tool]).forCaller({ constraints: { t } }).call("t", args);
      console.log(ok || /too long/.test(text) && "stopped");
    }`;
  const args = [`--conditions=${platform}`, "--input-type=module", "--eval", program];
  expect((await run(process.execPath, args, { cwd: root })).output).toBe("stopped\nstopped\ntrue\n");
});
