// What a whitelist says, read as the manual tells a reviewer to read it.
import { ENVIRONMENT } from "../marks.js";

export const listOf = (value) => (value === undefined || value === null ? [] : [value].flat());

export const isSource = (rules) => ["value", "env", "context"].some((key) => rules?.[key] !== undefined);

export function valueOfSource(source, context) {
  if (typeof source === "string") return source;
  const value = source.value ?? ENVIRONMENT[source.env] ?? context[source.context] ?? source.default;
  return source.prefix ? source.prefix + value : value;
}

/** A tool's entry, over its API's defaults. `bind` has only what applies to it. */
export function entryOf({ apis: { depot }, workflows }, name) {
  const entry = depot.tools[name];
  if (!entry) return workflows[name] && { ...workflows[name], input: workflows[name].args };
  const { tools: _, bind, ...api } = depot;
  const method = entry.operation.split(" ")[0];
  const effect = entry.effect ?? { GET: "read", DELETE: "destructive" }[method] ?? "write";
  const approval = entry.approval ?? effect === "destructive";
  return { ...api, ...entry, effect, approval, bind: entry.unbound ? {} : (bind ?? {}) };
}

/** Whether a guard of this tool, or of one of its steps, reads the order. */
export function hasGuardReads(whitelist, name) {
  const { target, validate, uses = [] } = entryOf(whitelist, name) ?? {};
  return Boolean(target ?? validate?.uses) || uses.some((step) => hasGuardReads(whitelist, step));
}

/** Whether a request is such a read, in a call of a write. */
export const isGuardRead = ({ tool }, { line, isMergeRead }) =>
  line.startsWith("GET") && !isMergeRead && /^(replace|patch|cancel)_order$|^refund$/.test(tool);

export const rulesOf = ({ input }, name) => (typeof input === "object" && input[name]) || {};

/** `[path, rules]` for each filter that the host gives a value. */
export const boundFilters = ({ where = {} }) => Object.entries(where).filter(([, rules]) => isSource(rules));

/** Whether the tool is kept to its caller's tenant, in any way. */
export const isScoped = (entry) =>
  [...Object.values(entry.bind), ...Object.values(entry.where ?? {}), rulesOf(entry, "tenant")].some(
    (rules) => rules?.context === "tenant",
  );

/** What a `*` inside a path takes of a map: every key but the one that the spec declares. */
const entriesOf = (map) =>
  Object.entries(typeof map === "object" ? (map ?? {}) : {}).filter(([key]) => key !== "summary");

/** Paths step through lists. A last `*` is the whole object. */
export function valuesAt(value, [key, ...rest]) {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, key === undefined ? [] : [key, ...rest]));
  if (key === "*" && rest.length > 0) return entriesOf(value).flatMap(([, entry]) => valuesAt(entry, rest));
  if (key === undefined || key === "*") return value === undefined ? [] : [value];
  return typeof value === "object" && value !== null ? valuesAt(value[key], rest) : [];
}

/** What is left of a value under one filter: nothing if it fails. A list or map loses the items that fail, and fails if empty. */
function passing(value, [key, ...rest], test) {
  if (Array.isArray(value)) {
    const path = key === undefined ? [] : [key, ...rest];
    const items = value.map((item) => passing(item, path, test)).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (key === undefined) return value !== undefined && test(value) ? value : undefined;
  if (key === "*") {
    const entries = entriesOf(value).map(([name, entry]) => [name, passing(entry, rest, test)]);
    const left = entries.filter(([, entry]) => entry !== undefined);
    return left.length > 0 ? Object.fromEntries(left) : undefined;
  }
  const inner = passing(value?.[key], rest, test);
  if (inner === undefined) return undefined;
  // Nothing stands beside the rows of a page.
  return key === "items" ? { items: inner } : { ...value, [key]: inner };
}

/** The part of a body that the host's filters leave, or nothing. */
export function filtered(entry, body, context) {
  return boundFilters(entry).reduce(
    (left, [path, rules]) => {
      const wanted = listOf(valueOfSource(rules, context));
      const test = (value) =>
        wanted.some((each) => (rules.match === "atMost" ? value <= each : `${value}` === `${each}`));
      return passing(left, path.split("."), test);
    },
    // A file has no envelope.
    entry.unwrap && !entry.operation.includes("/files/") ? body?.[entry.unwrap] : body,
  );
}

/** The keys of each map that a path goes through. */
export function keysOn(content, path) {
  const steps = path.split(".");
  const maps = steps
    .slice(0, -1)
    .flatMap((step, at) => (step === "*" ? valuesAt(content, [...steps.slice(0, at), "*"]) : []));
  return maps.flatMap(entriesOf).map(([key]) => key);
}

/** The keys and values of a body that `output` names. A path without `*` ends at a scalar. */
export function named({ output }, content) {
  if (output === "all" || output === "none") return output === "all" ? [content] : [];
  return Object.keys(output).flatMap((path) => [
    ...keysOn(content, path),
    ...valuesAt(content, path.split(".")).filter((value) => path.endsWith("*") || typeof value !== "object"),
  ]);
}
