// The matcher that stands in for the engine's own where running code cannot be interrupted.
import fc from "fast-check";
import { expect, test } from "vitest";
import { meter, withinLimit } from "../../dist/platform/web.js";

const NO_CLOCK = Number.POSITIVE_INFINITY;
const matches = (pattern, text) => withinLimit(NO_CLOCK, () => meter.countingTest(pattern)(text));

const oneOf = (words) => fc.constantFrom(...words.split(" "));
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const { source } = fc.letrec((tie) => ({
  source: fc.array(tie("sequence"), { minLength: 1, maxLength: 2 }).map((ways) => ways.join("|")),
  sequence: fc
    .array(fc.oneof({ maxDepth: 3 }, tie("simple"), tie("group")), { maxLength: 3 })
    .map((parts) => parts.join("")),
  times: fc.oneof(fc.constant(""), oneOf("* + ? *? +? {2} {0,2} {1,}?")),
  simple: fc.oneof(joined(oneOf(String.raw`a a b . [ab] [^a] \w \s \x41 😀 \1 \2`), tie("times")), oneOf("^ $ \\b")),
  group: fc.oneof(
    joined(oneOf("( ( (?:"), tie("source"), fc.constant(")"), tie("times")),
    joined(oneOf("(?= (?! (?<= (?<!"), tie("source"), fc.constant(")")),
  ),
}));

test("it agrees with the engine", () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "a", "b", "A", "\n"), maxLength: 6 }), {
    minLength: 8,
  });
  fc.assert(
    fc.property(source, fc.constantFrom("", "u", "i", "msu", "y"), texts, (body, flags, texts) => {
      for (const pattern of [`(${body})()`, `^(a|b)?(?:${body})()$`].map((whole) => new RegExp(whole, flags))) {
        const counting = meter.countingTest(pattern);
        const expected = texts.map((text) => new RegExp(pattern).test(text));
        expect(texts.map(counting), String(pattern)).toEqual(expected);
      }
    }),
    { seed: 13, numRuns: 500 },
  );
});

test.each([
  [/^(?:.)+(?<=^\p{Emoji}{2})$/u, "😀😀", "😀😀😀"],
  [/^(?:.){2}$/, "😀", "😀😀"],
  [/^\w\w(?<mark>[:-])(\w\w\k<mark>)+\w\w$/, "0a:1b:2c", "0a:1b-2c"],
  [/^(?:[A-Za-z\d+/]{4})*$/, "QUJD".repeat(50_000), `${"QUJD".repeat(50_000)}!`],
])("%s tells what fits", (pattern, fitting, unfitting) => {
  expect([matches(pattern, fitting), matches(pattern, unfitting)]).toEqual([true, false]);
});

test("it gives up on steps alone, as it must where the clock stands still", () => {
  expect(matches(/^(a+)+$/, `${"a".repeat(60)}!`)).toBeUndefined();
  expect(matches(/^(a|b)*$/, "a".repeat(2e6))).toBeUndefined();
});
