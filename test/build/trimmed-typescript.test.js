import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { requireBuiltins } from "../../scripts/require-builtins.js";
import { trimOpenapiTypescript } from "../../scripts/trim-openapi-typescript.js";
import { trimTypeScript } from "../../scripts/trim-typescript.js";
import { root, scratchProject } from "../support/project.js";

/** The emitter's `typeText`, built with these esbuild options. */
async function typeTextBuiltWith(options) {
  const { at } = scratchProject();
  for (const name of ["typescript", "openapi-typescript"]) {
    fs.symlinkSync(path.join(root, "node_modules", name), at(`node_modules/${name}`), "junction");
  }
  const entryPoints = [path.join(root, "src/emit/types.ts")];
  await build({ entryPoints, outfile: at("types.js"), bundle: true, format: "esm", platform: "node", ...options });
  const { typeText } = await import(pathToFileURL(at("types.js")));
  return (schema) => typeText(schema, { sharedType: (key) => `schemas.${key}` });
}

const ODD_WORDS = [
  ...["", " ", "a b", "a-b", "$ref", "#/a~1b", "class", "__proto__", "constructor", "enum", "x-type-name"],
  ...["0", "007", "-1", "1.5", "1e21", "NaN", '"', "'", "`", "\\", "*/", "\n", "\r\n", "\0", "\u2028", "\ud800"],
  ...["größe", "名前", "😀"],
];
const word = fc.oneof(fc.constantFrom(...ODD_WORDS), fc.string(), fc.string({ unit: "binary", maxLength: 4 }));
// The full openapi-typescript decodes keys as parts of a URI, and throws on a stray `%`.
const key = word.filter((text) => !text.includes("%"));
const number = fc.oneof(fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true }));
const member = fc.oneof(word, number, fc.boolean(), fc.constantFrom(null, [1], { a: 1 }));
const few = (item) => fc.array(item, { maxLength: 4 });
const kind = (always, sometimes) =>
  fc.record({ ...always, ...sometimes, nullable: fc.constant(true) }, { requiredKeys: Object.keys(always) });

const { schema } = fc.letrec((tie) => {
  const inner = tie("schema");
  const object = kind(
    { type: fc.constant("object"), fields: few(fc.tuple(key, inner, fc.boolean())) },
    { additional: inner },
  ).map(({ fields, ...rest }) => ({
    ...rest,
    properties: Object.fromEntries(fields),
    required: fields.filter(([, , isRequired]) => isRequired).map(([name]) => name),
  }));
  const leaf = fc.oneof(
    kind({}, { type: fc.constantFrom("string", "number", "integer", "boolean", "null", "object", "array") }),
    kind({ type: fc.constantFrom("string", "integer"), format: fc.constantFrom("binary", "int64", "date") }),
    kind({ enum: few(member) }),
    kind({ ref: fc.constantFrom("Order", "Customer") }),
    kind({ file: fc.constant(true) }),
  );
  const array = kind({ type: fc.constant("array") }, { items: inner, prefixItems: few(inner) });
  return { schema: fc.oneof({ maxDepth: 3 }, leaf, object, array, kind({ anyOf: few(inner) })) };
});

test("the trimmed TypeScript and openapi-typescript print what the full ones do", async () => {
  const trimmed = await typeTextBuiltWith({ plugins: [requireBuiltins, trimOpenapiTypescript, trimTypeScript] });
  const full = await typeTextBuiltWith({ packages: "external" });
  const printsAlike = (value) => {
    expect(trimmed(value)).toBe(full(value));
  };

  const percent = { type: "object", properties: { "%": { type: "array", items: { enum: ["a", -1] } } } };
  expect(trimmed(percent)).toBe('{\n  "%"?: ("a" | -1)[];\n}');
  for (const odd of ODD_WORDS) printsAlike({ type: "object", properties: { [odd]: { enum: [odd] } } });
  fc.assert(fc.property(schema, printsAlike), { seed: 1, numRuns: 1000 });
});
