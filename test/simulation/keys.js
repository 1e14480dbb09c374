// The keys of the whitelist, as `place.key`, from the JSON Schema that editors are given.
import fs from "node:fs";

const SCHEMA = JSON.parse(fs.readFileSync(new URL(import.meta.resolve("toolmint/whitelist.schema.json")), "utf8"));

/** These have the same keys wherever they stand, and so has a source. */
const SAME_PLACE = { args: "input", items: "input", linksFrom: "from" };
const isSource = ({ properties = {} }) => "prefix" in properties && !("as" in properties);

/** Visits each key of the schema or, given a whitelist, each that it has. */
function visit(schema, place, value, found) {
  if (schema.$ref)
    return visit(
      schema.$ref
        .split("/")
        .slice(1)
        .reduce((node, key) => node[key], SCHEMA),
      place,
      value,
      found,
    );
  const isAll = value === SCHEMA;
  const inside = (part) => (isAll ? [SCHEMA] : typeof value === "object" && value !== null ? part(value) : []);
  for (const member of schema.anyOf ?? []) visit(member, place, value, found);
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    for (const given of inside((object) => (Object.hasOwn(object, key) ? [object[key]] : []))) {
      found.add(`${isSource(schema) ? "source" : place}.${key}`);
      // Any JSON may stand here.
      if (key !== "value" && key !== "default") visit(field, SAME_PLACE[key] ?? key, given, found);
    }
  }
  const rest = schema.items ?? schema.additionalProperties;
  if (typeof rest === "object") for (const item of inside(Object.values)) visit(rest, place, item, found);
}

export function keysOf(whitelists = [SCHEMA]) {
  const found = new Set();
  for (const whitelist of whitelists) visit(SCHEMA, "top", whitelist, found);
  return found;
}
