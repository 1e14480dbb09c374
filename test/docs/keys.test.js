// Holds the index of keys to the JSON schemas, place by place and in both directions.
import { expect, test } from "vitest";
import { proseOf, readFromRoot } from "./pages.js";

/** Every key below a schema, as a path in which `*` is a name that the user chooses. */
function keysOf(schema, path) {
  const alternatives = [schema.anyOf, schema.oneOf, schema.allOf, schema.items].flat().filter(Boolean);
  return [
    ...alternatives.flatMap((each) => keysOf(each, path)),
    ...(schema.additionalProperties ? keysOf(schema.additionalProperties, `${path}.*`) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [
      `${path}.${key}`,
      ...keysOf(value, `${path}.${key}`),
    ]),
  ];
}

const SCHEMAS = { whitelist: "whitelist", api: "whitelist.apis.*", policy: "policy" };
const keys = Object.entries(SCHEMAS).flatMap(([kind, path]) =>
  keysOf(JSON.parse(readFromRoot(`dist/${kind}.schema.json`)), path),
);
/** The names of findings have their own table, in reviewing.md. */
const isFinding = (path) => path.startsWith("policy.findings.");
const declared = keys.filter((path) => !isFinding(path));

/** For each heading of the index, or each entry of its "Under" column, the places where its keys are written. */
const PLACES = {
  "A whitelist": /^whitelist$/,
  "An API": /\.apis\.\*$/,
  "An API or a tool": /\.(apis|tools)\.\*$/,
  "A tool": /\.tools\.\*$/,
  "A workflow": /\.workflows\.\*$/,
  "An input": /\.(input\.\*|args\.\*|items|unless\.\*)$/,
  "Any source": /\.(baseUrl|from|linksFrom|(headers|bind|where)\.\*|auth\.\*(\.\w+)?)$/,
  auth: /\.auth\.\*$/,
  output: /\.output\.\*$/,
  convert: /\.convert$/,
  where: /\.where\.\*$/,
  paginate: /\.paginate$/,
  approval: /\.approval$/,
  unless: /\.unless\.\*$/,
  target: /\.target$/,
  validate: /\.validate$/,
  cache: /\.cache$/,
  review: /\.review$/,
  "The top level": /^policy$/,
  rules: /^policy\.rules\.\*$/,
  deny: /\.deny$/,
  require: /\.require$/,
};

/** Each key that a row of the index links, with the place that the row stands under. */
function readIndex() {
  const entries = [];
  let place;
  for (const line of proseOf("docs/keys.md").split("\n")) {
    if (line.startsWith("## ")) place = line.slice(3);
    const [, under, keys] = /^\|(?:([^|]*)\|)? \[(`.*?`)\]\(/.exec(line) ?? [];
    if (under?.trim()) place = under.trim().replaceAll("`", "");
    for (const [, key] of keys?.matchAll(/`(\w+)`/g) ?? []) entries.push({ place, key });
  }
  return entries;
}

const index = readIndex();
const covers = ({ place, key }, path) => path.endsWith(`.${key}`) && PLACES[place].test(path.slice(0, -key.length - 1));

test("the index has every key of the schemas", () => {
  expect(declared).toContain("whitelist.apis.*.tools.*.paginate.max");
  expect(declared.filter((path) => !index.some((entry) => covers(entry, path)))).toEqual([]);
});

test("the schemas have every key of the index", () => {
  expect(index.filter((entry) => !declared.some((path) => covers(entry, path)))).toEqual([]);
});

test("the table of findings has those that a policy can name", () => {
  const rows = proseOf("docs/reviewing.md").matchAll(/^\| `([\w-]+)` \| (?:error|warning|note) \|/gm);
  expect([...rows].map(([, rule]) => `policy.findings.${rule}`).sort()).toEqual(keys.filter(isFinding).sort());
});
