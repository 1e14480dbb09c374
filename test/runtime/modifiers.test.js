// Patterns in syntax that only some versions of Node read.
import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePattern } from "../../src/runtime/patterns.ts";
import { outcome } from "../support/calls.js";
import { depot, inQuery, string } from "../support/depot.js";

const oneOf = (words) => fc.constantFrom(...words.split(" "));
const atom = oneOf(String.raw`a K é ß 𐐀 1 . \. \x41 \u{e9} \w \W \d [a-k] [^a] [-a] [^\W] [(] \( (a|B) (?:é) (?=k)k`);
const piece = fc.oneof(
  oneOf("^ $ |"),
  ...Array(4).fill(fc.tuple(atom, oneOf(" * + ? {1,2}")).map((parts) => parts.join(""))),
);
const text = fc.string({ unit: fc.constantFrom(..."aAbBkK\u212aéÉßẞ𐐀𐐨1.-(\n"), maxLength: 3 });

test("a modifier means what the same flag does", () => {
  const property = fc.property(
    fc.array(piece, { maxLength: 3 }),
    oneOf("i i s m ims"),
    fc.array(text, { minLength: 30 }),
    (pieces, flags, texts) => {
      const [spelt, flagged] = [
        compilePattern(`(?${flags}:${pieces.join("")})`),
        new RegExp(pieces.join(""), `u${flags}`),
      ];
      expect(spelt.source).not.toMatch(/\(\?[ims]/);
      expect(texts.map((each) => spelt.exec(each)?.[0])).toEqual(texts.map((each) => flagged.exec(each)?.[0]));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 400 });
});

test.each([
  ["^(?i:a(?-i:b)c)d$", "AbCd", "ABCd"],
  ["^(?i:a)b$", "Ab", "AB"],
  ["^(?i:[\\w-.]\\_x)$", "-_X", "-_Y"],
  ["^[(?i:]\\(?i:a$", "(i:a", "(i:A"],
  ["^(?:(?<n>a)|(?<n>b))$", "b", "c"],
  ["^(?<m>a)(?<n>b)\\k<m>$", "aba", "abb"],
])("%s takes %s and refuses %s", (source, fitting, unfitting) => {
  expect([fitting, unfitting].map((each) => compilePattern(source).test(each))).toEqual([true, false]);
});

test.each(["(?i:(a)\\1)", "(?i:[\\p{Lu}])", "(?:(?<n>a)|(?<n>b))\\k<n>", "(?i:a", "(?i:a)(?x:b)"])(
  "no engine reads %s",
  (source) => {
    expect(compilePattern(source)).toBeUndefined();
  },
);

test("a spec's and a whitelist's are enforced, by code that every engine reads", async () => {
  const parameters = [inQuery("a", { ...string, pattern: "^(?i:bin)-\\d$" }), inQuery("b")];
  const input = { a: null, b: { pattern: "^(?i:up)$", required: false } };
  const { call, project, schema, diagnostics } = await depot({
    spec: { paths: { "/bins": { get: { parameters } } } },
    tool: { input },
  });
  const results = await Promise.all([{ a: "BIN-1", b: "Up" }, { a: "box-1" }, { b: "down" }].map((args) => call(args)));
  expect(results.map(outcome)).toEqual(["ok", "invalid_input", "invalid_input"]);
  expect([diagnostics, schema.properties.b.pattern]).toEqual([[], "^(?:[Uu][Pp])$"]);
  expect(project.read("generated/t.ts")).not.toContain("(?i:");
});
