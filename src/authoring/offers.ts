// The inputs and output paths that an operation offers, and a first choice among them.

import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { structuredSchemas, successesOf } from "../plan/outputs/response.js";
import { followPath, tokenize } from "../plan/paths.js";
import { specTree } from "../plan/spec-tree.js";
import type { SpecField } from "../plan/types.js";
import { isWrapping, type Role, roleOf } from "../plan/vocabulary.js";
import { operationText } from "../runtime/descriptor.js";
import { EACH_KEY, formatPath } from "../runtime/paths.js";
import { isSensitiveName, wordsOf } from "../runtime/sensitive.js";
import type { ListedOperation } from "../spec/listing.js";
import { isListOnly, throughLists } from "../spec/schema.js";
import type { Operation, Variant } from "../spec/types.js";
import type { ApiSettings } from "../whitelist/schema.js";
import { type OpenApi, tryEntries } from "./apis.js";

export interface InputField {
  /** As a whitelist names it. */
  name: string;
  in: string;
  type: string;
  description: string | undefined;
  state: "required" | "optional" | "bound";
}

export interface OfferedInput extends InputField {
  /** The fields inside it, each followed by its own. */
  fields: (InputField & { depth: number })[];
  /** An entry names it: to show that it is there, or since its optional body is of no use without it. */
  isWorthNaming: boolean;
}

const STATES: Partial<Record<SpecField["state"], OfferedInput["state"]>> = { exposed: "required", bound: "bound" };

function fieldsWithin({ fields = [] }: SpecField, path: string[], location: string, depth = 1): OfferedInput["fields"] {
  return fields.flatMap((field) => {
    const { type, description } = field;
    const inner = [...path, field.name];
    const state = STATES[field.state] ?? "optional";
    const own = { name: formatPath(inner), in: location, type, description, state, depth };
    return [own, ...fieldsWithin(field, inner, location, depth + 1)];
  });
}

/** The planner is asked, since it knows which parameters are credentials, configured or bound. */
export function offeredInputs(api: OpenApi, listed: ListedOperation): OfferedInput[] {
  const { tools, errors } = tryEntries(api, { tool: { operation: operationText(listed), output: "none" } });
  const fields = tools[0]?.inputFields();
  if (!fields) throw new DiagnosticError(errors[0]?.message ?? "", errors[0]);
  const bodies = throughLists(api.spec.read(listed).body?.content.map(({ schema }) => schema) ?? []);
  return fields.map((field) => {
    const state = STATES[field.state] ?? "optional";
    const isNeededByBody =
      field.in === "body" && bodies.length > 0 && bodies.every(({ required }) => required.includes(field.name));
    const isAmbiguous =
      fields.some((other) => other !== field && other.name === field.name) ||
      (field.in !== "body" && bodies.some(({ properties }) => properties.has(field.name)));
    const path = isAmbiguous || field.name === "__proto__" ? [field.in, field.name] : [field.name];
    return {
      name: formatPath(path),
      fields: fieldsWithin(field, path, field.in),
      in: field.in,
      type: field.type,
      description: field.description,
      state: state === "optional" && isNeededByBody ? "required" : state,
      // Naming a required object would expose its optional fields too.
      isWorthNaming: state === "required" ? !(field.fields ?? field.more) : state === "optional" && isNeededByBody,
    };
  });
}

interface OutputPath {
  path: string;
  type: string;
  sensitive: boolean;
  /** Lower is likelier to be wanted. */
  rank: number;
}

/** The rank of a path that is only offered. */
const NOT_DRAFTED = Number.POSITIVE_INFINITY;

const DEEPEST = 4;
const FIRST_CHOICE = 8;

const SCALAR = /^(string|number|integer|boolean)$/;
const IDENTIFYING = /^(id|pk|uid|uuid|key|number|index|slug|code|name|full name|display name|title|login|username)$/;
const TELLING = /^(state|status|type|kind|summary|description|message|amount|currency|created( at)?)$/;
/** What a model needs of a page. */
const PAGING: (Role | undefined)[] = ["next", "cursor", "more", "total", "count"];
const NOISE = /(^| )(url|uri|href|link|links|etag|node id|avatar|icon)s?$/;
/** Maps of text that describe a record. Any other, such as `env` or `data`, may hold a secret under any key. */
const DESCRIBING = /^(labels|tags)$/;
/** JSON:API and Kubernetes keep a record's own fields in these. */
const OWN_FIELDS = /^(attributes|metadata)$/;

function rankOf(keys: string[], isInList: boolean): number {
  const words = keys.filter((key) => key !== EACH_KEY).map(wordsOf);
  const last = words.pop() ?? "";
  const depth = words.filter(
    (word, index) => !isWrapping(word) && !OWN_FIELDS.test(word) && !(index === 0 && isInList),
  ).length;
  return costOfName(last) + depth * 4;
}

function costOfName(name: string): number {
  if (IDENTIFYING.test(name)) return 0;
  if (PAGING.includes(roleOf(name)) || TELLING.test(name)) return 1;
  return NOISE.test(name) ? 9 : 3;
}

/** A map whose values have no fields to name, so that only a last `*` shows them. */
function wholeMap({ properties, additional }: Variant, keys: string[], isRows: boolean) {
  const values = throughLists(additional ? [additional] : []).filter(({ type }) => type !== "null");
  if (keys.length === 0 || properties.size > 0 || values.length === 0) return undefined;
  const hasInside = (value: Variant) =>
    value.properties.size > 0 || value.additional?.variants.some(({ type }) => type);
  if (values.some(hasInside)) return undefined;
  const types = [...new Set(values.map(({ type = "any" }) => type))];
  const holdsNoText = types.every((type) => type !== "string" && SCALAR.test(type));
  const isDescribing = DESCRIBING.test(wordsOf(keys.at(-1) ?? ""));
  const rank = isDescribing ? rankOf(keys, isRows) - 2 : holdsNoText ? rankOf(keys, isRows) : NOT_DRAFTED;
  return { path: `${formatPath(keys)}.*`, type: `map of ${types.join(" or ")}`, rank };
}

/** Shallowest first, and at most `limit`. They start inside the API's `unwrap`, if the operation has that envelope. */
export function outputPaths(operation: Operation, { unwrap }: ApiSettings, limit: number): OutputPath[] {
  const found = new Map<string, OutputPath>();
  const bodies = structuredSchemas(successesOf(operation));
  const roots = (unwrap && followPath(tokenize(unwrap), bodies, specTree)?.at(-1)?.node) || bodies;
  const queue = roots.map((schema) => ({
    schema,
    keys: [] as string[],
    sensitive: false,
    above: [] as Variant[],
    isRows: false,
  }));
  for (const { schema, keys, sensitive, above, isRows } of queue) {
    if (found.size >= limit) break;
    for (const variant of throughLists([schema])) {
      const path = formatPath(keys);
      if (
        variant.type &&
        SCALAR.test(variant.type) &&
        keys.length > 0 &&
        keys.at(-1) !== EACH_KEY &&
        !found.has(path)
      ) {
        found.set(path, {
          path,
          type: isListOnly([schema]) ? `list of ${variant.type}` : variant.type,
          sensitive,
          rank: rankOf(keys, isRows) + Number(variant.type === "boolean") / 2,
        });
      }
      const map = wholeMap(variant, keys, isRows);
      if (map) found.set(map.path, { ...map, sensitive: sensitive || Boolean(variant.additional?.sensitive) });
      if (keys.length === DEEPEST || above.includes(variant) || queue.length > limit * 10) continue;
      // In a small object, a list is the answer. In a large one, it is a detail.
      const isWrapper = keys.length === 0 && variant.properties.size <= 5;
      const entries = variant.additional && !map ? [[EACH_KEY, variant.additional] as const] : [];
      for (const [key, field] of [...variant.properties, ...entries]) {
        queue.push({
          schema: field,
          keys: [...keys, key],
          sensitive: sensitive || field.sensitive || isSensitiveName(key),
          above: [...above, variant],
          isRows: isRows || (isWrapper && field.variants.some(({ type }) => type === "array")),
        });
      }
    }
  }
  return [...found.values()];
}

/** A few fields, and never a sensitive one. */
export function firstOutput(operation: Operation, paths: OutputPath[]): string[] | "all" | "none" {
  const harmless = paths.filter(({ sensitive, rank }) => !sensitive && rank !== NOT_DRAFTED);
  const best = new Set(harmless.toSorted((a, b) => a.rank - b.rank).slice(0, FIRST_CHOICE));
  if (best.size > 0) return harmless.filter((candidate) => best.has(candidate)).map(({ path }) => path);
  // Without fields to name, only `all` shows anything. That is worth it where the answer is the point of the call.
  const { method, path } = operation;
  const { bodies } = successesOf(operation);
  const isAsking = method === "GET" || (/^(POST|QUERY)$/.test(method) && bodies.length > 0);
  const isSensitive =
    paths.some(({ sensitive }) => sensitive) ||
    bodies.some(({ schema }) => schema.sensitive) ||
    isSensitiveName(path.split("/").at(-1) ?? "");
  return isAsking && !isSensitive ? "all" : "none";
}
