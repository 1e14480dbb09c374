// The judge is the runtime's own renderer.
import fc from "fast-check";
import { template } from "toolmint/runtime/templates";
import { expect, test } from "vitest";
import { covers, readsOf } from "../../src/plan/template-reads.ts";
import { overlaps } from "../../src/runtime/paths.ts";

const KNOWN = { isList: (path) => path.at(-1) === "rows", nameOf: (path) => path.join(".") };
const path = fc.constantFrom(
  ..."this . a b ../a ../b data data.a data.b data.rows data.rows.0.a data.rows.a rows @root.data.b @key it it.a".split(
    " ",
  ),
);
const value = fc.oneof(
  { weight: 5, arbitrary: path },
  fc.tuple(path, fc.constantFrom('"a"', "0", "@root.key")).map(([from, key]) => `(lookup ${from} ${key})`),
);
const { body, leaf } = fc.letrec((tie) => ({
  body: fc.array(fc.oneof({ maxDepth: 3 }, tie("leaf"), tie("block")), { maxLength: 2 }).map((all) => all.join("")),
  leaf: fc.oneof(
    fc.constant("text"),
    path.map((each) => `{{${each}}}`),
    fc.constantFrom('{{"a"}}', '{{"it"}}', '{{"data"}}', '{{""}}', "{{0}}"),
    value.map((each) => `{{lookup ${each} "b"}}`),
  ),
  block: fc.oneof(
    fc
      .tuple(fc.constantFrom("if", "unless", "each", "with"), value, fc.boolean(), tie("body"), tie("body"))
      .map(([helper, subject, isNamed, then, otherwise]) => {
        const name = isNamed && /each|with/.test(helper) ? " as |it|" : "";
        return `{{#${helper} ${subject}${name}}}${then}{{else}}${otherwise}{{/${helper}}}`;
      }),
    fc
      .tuple(fc.constantFrom("data", "data.a", "data.rows", "a", '"data"', '"it"'), tie("body"))
      .map(([name, inner]) => `{{#${name}}}${inner}{{/${name}}}`),
  ),
}));

const field = (name) => fc.constantFrom(`<${name}>`, `<${name}>`, true, "");
const row = (index) => fc.record({ a: field(`rows.a#${index}`), b: field(`rows.b#${index}`) });
const values = fc.record({
  key: fc.constantFrom("a", "b"),
  data: fc.record({ a: field("a#"), b: field("b#"), rows: fc.tuple(row(0), row(1)) }),
});
const marksIn = (source, given) =>
  template(source)
    .render(given)
    .match(/<[^<>]+>/g) ?? [];
const pathOf = (mark) => ["data", ...mark.slice(1).split("#")[0].split(".")];

test("a template prints only what it is said to read", () => {
  let printed = 0;
  const property = fc.property(body, values, (source, given) => {
    const reads = readsOf(source, KNOWN);
    for (const mark of marksIn(source, given)) {
      printed++;
      expect(reads.some((read) => !read.tested && overlaps(read.path, pathOf(mark)))).toBe(true);
    }
  });
  fc.assert(property, { seed: 3, numRuns: Number(process.env.TEMPLATE_RUNS ?? 6000) });
  expect(printed).toBeGreaterThan(500);
});

test("a template whose reads another's cover prints nothing that the other does not", () => {
  let covered = 0;
  const property = fc.property(body, fc.oneof(body, leaf), values, (one, other, given) => {
    const [before, after] = [one, other].map((source) => readsOf(source, KNOWN));
    const marks = marksIn(other, given);
    if (marks.length === 0 || !after.every((read) => covers(before, read))) return;
    covered++;
    expect(marksIn(one, given)).toEqual(expect.arrayContaining(marks));
  });
  fc.assert(property, { seed: 3, numRuns: Number(process.env.TEMPLATE_RUNS ?? 6000) });
  expect(covered).toBeGreaterThan(10);
});
