// Why an instance of the JSON Schema Test Suite may fare otherwise than the suite says. See docs/specs.md.
import { isDeepStrictEqual } from "node:util";

const DIALECT = "https://json-schema.org/draft/2020-12/schema";

/** Each entry is keywords that are not enforced, or not fully, when a schema has them all. */
const LEFT_TO_SERVER = [
  ...["not", "if", "oneOf", "contains", "propertyNames", "patternProperties", "$dynamicRef"].map((word) => [word]),
  ...["dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"].map((word) => [word]),
  ["allOf", "additionalProperties"],
  ["allOf", "prefixItems"],
];

const mentions = (schema, word) => JSON.stringify(schema).includes(JSON.stringify(word));
const keysOf = (value) =>
  typeof value === "object" && value !== null
    ? [...(Array.isArray(value) ? [] : Object.keys(value)), ...Object.values(value).flatMap(keysOf)]
    : [];
const withDigitsAsNumbers = (value) =>
  JSON.parse(JSON.stringify(value), (_, leaf) =>
    typeof leaf === "string" && /^\d+$/.test(leaf) ? Number(leaf) : leaf,
  );

/** The name of the rule that explains an outcome, or nothing if it is a fault. */
export function judge({ schema, data, valid, outcome, text, sent }) {
  if (outcome === (valid ? "sent" : "refused")) return valid ? "valid: sent unchanged" : "invalid: refused";

  // The suite serves its remote schemas from this address.
  const needsRemote = /localhost:1234|"\$ref":"https:/.test(JSON.stringify(schema));
  if (outcome === "not generated" && needsRemote && text.includes("$ref")) return "not generated: a $ref to a URL";

  if (valid && outcome === "refused") {
    const hasUnknownKey = keysOf(data).some((key) => !mentions(schema, key));
    if (hasUnknownKey && /(is|are) unknown/.test(text)) return "valid: refused for a key that the schema never names";
    if (Math.abs(data) > Number.MAX_SAFE_INTEGER && text.includes("loses digits"))
      return "valid: refused, as a number that may have been rounded";
    if (needsRemote && schema.$schema !== DIALECT) return "valid: refused, as a custom $schema is not fetched";
  }
  if (!valid && outcome === "altered" && isDeepStrictEqual(sent, withDigitsAsNumbers(data))) return "invalid: repaired";
  const isLeft = LEFT_TO_SERVER.some((words) => words.every((word) => mentions(schema, word)));
  return !valid && outcome === "sent" && isLeft ? "invalid: left to the server" : undefined;
}
