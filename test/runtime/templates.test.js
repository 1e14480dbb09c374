import fc from "fast-check";
import Handlebars from "handlebars";
import { template } from "toolmint/runtime/templates";
import { expect, test } from "vitest";
import { object, refusal, string } from "../support/depot.js";

const values = {
  input: { name: "Ada", none: null },
  data: {
    rows: [
      { name: "a", count: 0, tags: ["x", "y"], owner: { name: "Bo" } },
      { name: "", count: 2, tags: [], flag: true },
    ],
    owner: { name: "Cy", count: 0, flag: false },
    tags: ["name", "count"],
    count: 0,
  },
  "data.count": "dotted",
  0: "zero",
  true: "yes",
  null: "nil",
  this: "that",
};

const oneOf = (words) => fc.constantFrom(...words.split(" "));
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const path = fc.oneof(
  oneOf("data.rows data.owner data.tags data.count input input.none data.rows.[1] data.rows.0.tags"),
  oneOf("this . .. @index @key @first @last @../index @root.data.tags item item.name @../item key constructor"),
  joined(oneOf("./ this. ../ ../../ @root.data."), oneOf("name count tags rows flag item")),
  oneOf("name count tags tags.length name.length owner owner.name flag length toString"),
);
const literal = oneOf('"name" 0 1 true null undefined');
/** First in a tag, a literal is the name of a field. */
const literalPath = oneOf(`"name" 'tags' "item" "data.count" "this" "@index" "" 0 1.0 true null undefined [this] [0]`);
const value = fc.oneof(
  { arbitrary: path, weight: 5 },
  literal,
  fc.tuple(path, fc.oneof(path, literal)).map(([from, key]) => `(lookup ${from} ${key})`),
);
const trim = fc.constantFrom("", "", "~");
const tag = (inside) => fc.tuple(trim, trim).map(([left, right]) => `{{${left}${inside}${right}}}`);

const { body } = fc.letrec((tie) => ({
  body: fc
    .array(fc.oneof({ maxDepth: 4 }, tie("plain"), tie("block")), { maxLength: 3 })
    .map((parts) => parts.join("")),
  plain: fc.oneof(
    fc.constantFrom("-", " ", "\n", " \n ", "<&>", "{{! note }}", "\\{{name}}"),
    // Handlebars adds up two numbers that have no text between them.
    joined(fc.constant(":"), path.chain(tag)),
    joined(fc.constant(":"), literalPath.chain(tag)),
    path.map((read) => `:{{{${read}}}}`),
    fc.tuple(path, value).map(([from, key]) => `:{{lookup ${from} ${key}}}`),
  ),
  block: fc
    .tuple(
      fc.oneof(
        fc.tuple(oneOf("#if #unless ^if"), value, fc.constantFrom("", " includeZero=true")),
        fc.tuple(oneOf("#each #each #with"), value, fc.constantFrom("", " as |item key|")),
        joined(oneOf("# ^"), oneOf("data.rows data.owner name tags flag count 'tags' 'item' 'input' 0")).map((open) => [
          open,
          "",
          "",
        ]),
      ),
      tie("body"),
      fc.constantFrom("", "{{else}}", "\n{{~else~}}\n", "{{else if name}}"),
      tie("body"),
    )
    .chain(([[open, subject, more], first, otherwise, second]) =>
      joined(
        tag(`${open} ${subject}${more}`),
        fc.constant(first + (open[0] === "#" ? otherwise : "") + second),
        tag(`/${open.slice(1)}`),
      ),
    ),
}));

test("a template gives what Handlebars gives", () => {
  // Handlebars writes a value by its `toString`, which here does what toolmint does.
  const textOf = function () {
    return Array.isArray(this) ? this.join(", ") : JSON.stringify(this);
  };
  const printable = JSON.parse(JSON.stringify(values), (_, part) =>
    Object(part) === part ? Object.defineProperty(part, Symbol.toPrimitive, { value: textOf }) : part,
  );
  const quiet = { allowProtoPropertiesByDefault: false, allowProtoMethodsByDefault: false };
  fc.assert(
    fc.property(body, (inner) => {
      const source = `[${inner}|{{#each data.rows}}(${inner}){{/each}}]`;
      const expected = Handlebars.compile(source, { noEscape: true })(printable, quiet);
      expect(template(source).render(values)).toBe(expected);
    }),
    { seed: 13, numRuns: 300 },
  );
});

test.each([
  ["{{text}}|{{{text}}}|{{&text}}", { text: "a\n<b>" }, "a\\n<b>|a\n<b>|a\n<b>"],
  ["{{file}}: {{#each file}}{{this}};{{/each}}", { file: Uint8Array.of(7, 8) }, "2 bytes: 7;8;"],
  ["{{#each list}}{{#if this}}{{this}}{{else}}-{{this}}{{/if}}{{/each}}", { list: ["a", null] }, "a-"],
  ["{{__proto__}}{{lookup this 'constructor'}}{{#with valueOf}}x{{/with}}", {}, ""],
  ["{{#lookup list 0}}{{/lookup}}{{#'list'}}<{{.}}>{{/'list'}}{{'text'}}", { list: [1, 2] }, "1<1><2>"],
])("%s", (source, given, expected) => {
  expect(template(source).render(given)).toBe(expected);
});

test("a literal that names no field fails generation, as a path does", async () => {
  const spec = { paths: { "/bin": { get: { returns: object({ id: string }) } } } };
  const text = '{{#with data}}{{"id"}} {{"pin"}}{{/with}}';
  expect(await refusal({ spec, tool: { output: ["id"], text } })).toMatch(/^The template reads {{pin}}, [^\n]*$/);
});
