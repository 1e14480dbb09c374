// Checks a value against the whitelist's schema, and says what is wrong in the whitelist's own words.
import { snakeCase } from "change-case";
import type { z } from "zod";
import { closest } from "../diagnostics/suggest.js";
import { type KeyPath, valueAt } from "./document.js";
import { apiSchema, inputRulesSchema, TOOL_NAME, toolEntrySchema, whitelistSchema } from "./schema.js";

type Issue = z.core.$ZodIssue;

export interface Fault {
  path: KeyPath;
  message: string;
  hint?: string | undefined;
  unknownKey?: true;
  /** Text would be accepted here. */
  wantsText?: boolean;
}

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

const MISSING_HINTS: Record<string, string> = {
  apis: "`toolmint init <spec>` starts a whitelist.",
  output: "List the response fields that the model may see, or write none or all.",
  operation: "Give an operationId, or METHOD /path. `toolmint list` shows them.",
  tools: "Add `tools:`, and then `toolmint add <operation>`.",
};

/** What a map looks like, by the end of its path. */
const MAP_HINTS: [RegExp, string][] = [
  [/^$/, "`toolmint init <spec>` starts a whitelist, where there is no file yet."],
  [
    /^apis [^ ]+ (auth|bind) [^ ]+$/,
    "Say where the value comes from: { env: NAME }, { context: key } or { value: … }.",
  ],
  [
    /^apis [^ ]+ tools [^ ]+$/,
    "A tool needs `operation` and `output`, which `toolmint add <operation>` writes. A shared one is `inherit`.",
  ],
  [/ input (\d+ )?[^ ]+$/, "To fix its value, write { value: … }. To let the model set it, write nothing."],
  [/ cache$/, "Write { ttl: 60s }."],
  [/ maxTotal$/, "Name the argument whose sum it caps: { amount: 50 }. To cap the calls, write maxCalls."],
  [/ unless$/, "Name each argument, with its limits: { amount: { maximum: 50 } }."],
  [/ unless [^ ]+$/, "Give it limits, such as { maximum: 50 } or { const: draft }."],
  [/ labels$/, "Write each of the API's codes, then its label: { 1: draft, 2: sent }."],
  [/ (okWhen|failWhen)$/, "Name a field of the response, with its values: { code: [0] }."],
  [/ errors$/, "Write each status, then its text: { 404: There is no such order. }."],
  [/ target where( [^ ]+)?$/, "Name a field, with what it must match: { status: { value: open } }."],
  [/ target args$/, "Write the read's argument, then this tool's: { id: order_id }."],
  [/ where$/, "Name each field, with any rules: { state: {}, owner: { context: user } }."],
  [/ where [^ ]+$/, "To fix its value, write { value: … }. To let the model set it, write nothing."],
  [/ paginate$/, "Write { style: page, param: page, max: 100 }, or the style offset, cursor or link."],
  [/ waive$/, "Write each rule's id, then why its finding is acceptable."],
];

const either = (words: string[]) => new Intl.ListFormat("en", { type: "disjunction" }).format(new Set(words));

/** What a schema without a message of its own says. For unknown keys, it hands on the known ones. */
const wording: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "unrecognized_keys":
      return Object.keys((issue.inst as z.ZodObject).shape).join(", ");
    case "invalid_type":
      return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be ${either(issue.values.map(String))}`;
    case "too_small":
      if (issue.origin === "string" || issue.origin === "array") return "cannot be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}${issue.origin === "string" ? " characters" : ""}`;
    case "invalid_format":
      return issue.format === "url" ? "must be an http or https URL" : undefined;
    default:
      return undefined;
  }
};

const isWrongKind = (issue: Issue): boolean =>
  issue.path.length === 0 &&
  (issue.code === "invalid_union"
    ? issue.errors.every((branch) => branch.some(isWrongKind))
    : issue.code === "invalid_type" || issue.code === "invalid_value");

/** How far a value is from one branch of a union. Keys that the branch has never heard of weigh most. */
function misfit(branch: Issue[]): number {
  const keyWeight = (key: string, known: string) => (closest(key, known.split(", ")) ? 1 : 10);
  const weights = branch.flatMap((issue) =>
    issue.code === "unrecognized_keys" ? issue.keys.map((key) => keyWeight(key, issue.message)) : 1,
  );
  return weights.reduce((sum, weight) => sum + weight, 0);
}

const kindsOf = (issue: Issue): Issue[] =>
  issue.code === "invalid_union" ? issue.errors.flat().flatMap(kindsOf) : [issue];

function nameOf(path: KeyPath): string {
  const last = path.at(-1);
  if (last === undefined) return "The whitelist";
  return typeof last === "number" ? `An item of ${nameOf(path.slice(0, -1))}` : `"${last}"`;
}

function valueHint(value: unknown, issues: Issue[]): string | undefined {
  if (value === null) return "Nothing is written there. Give it a value, or remove it.";
  if (typeof value !== "string") return undefined;
  const expects = (type: string) => issues.some((issue) => issue.code === "invalid_type" && issue.expected === type);
  const options = issues.flatMap((issue) => (issue.code === "invalid_value" ? issue.values.map(String) : []));
  const meant = value === "*" && options.includes("all") ? "all" : closest(value, options);
  if (meant) return `Did you mean "${meant}"?`;
  if (expects("array")) return `A list is written [${value}].`;
  if (expects("number") && /^-?\d{16,}$/.test(value)) return "A bound cannot be past 2^53.";
  if (expects("number") && /^-?[\d.]+$/.test(value)) return "Write it without quotes or leading zeros.";
  return undefined;
}

function mismatch(issue: Issue, path: KeyPath, root: unknown): Fault {
  const value = valueAt(root, path);
  if (value === undefined && path.length > 0) {
    const message = `${nameOf(path.slice(0, -1))} needs the key ${nameOf(path)}.`;
    return { path, message, hint: MISSING_HINTS[String(path.at(-1))] };
  }
  const kinds = kindsOf(issue);
  const accepted = kinds.map(({ message }) => message.replace(/^must be /, ""));
  const wantsMap = kinds.every((kind) => kind.code === "invalid_type" && TYPE_WORDS[kind.expected] === "a map");
  const mapHint = wantsMap ? MAP_HINTS.find(([at]) => at.test(path.join(" ")))?.[1] : undefined;
  return {
    path,
    message: `${nameOf(path)} ${kinds.length > 1 ? `must be ${either(accepted)}` : kinds[0]?.message}.`,
    hint: mapHint ?? valueHint(value, kinds),
    wantsText: kinds.some((kind) => kind.code === "invalid_type" && kind.expected === "string"),
  };
}

/** Where a key belongs that stands a level too high or too low. */
function homeOf(key: string, parent: KeyPath, value: unknown): string | undefined {
  if (parent.length > 4 || (parent.length > 0 && parent[0] !== "apis")) return undefined;
  if (valueAt(value, ["operation"]) !== undefined)
    return "If this is a tool, it belongs directly under an API's `tools`.";
  if (Object.hasOwn(apiSchema.shape, key)) return "It is a key of an API, under apis.<name>.";
  if (Object.hasOwn(toolEntrySchema.shape, key)) return "It is a key of a tool, under apis.<name>.tools.<name>.";
  return Object.hasOwn(whitelistSchema.shape, key) ? "It belongs at the top level." : undefined;
}

function unknownKey(key: string, known: string, parent: KeyPath): Fault {
  const path = [...parent, key];
  const meant = closest(key, known.split(", "));
  const suggestion = meant ? `Did you mean "${meant}"?` : `The keys here are ${known}.`;
  return { path, message: `Unknown key "${key}".`, hint: suggestion, unknownKey: true };
}

function invalidName(path: KeyPath, rule: string | undefined): Fault {
  const meant = path.at(-2) === "tools" ? snakeCase(String(path.at(-1))) : "";
  const hint = TOOL_NAME.test(meant) ? `Write ${meant}.` : undefined;
  return { path, message: `The name ${nameOf(path)} ${rule}.`, hint };
}

function faultsOf(issues: Issue[], base: KeyPath, root: unknown): Fault[] {
  // A misspelt key is one mistake, and not also a missing key.
  const misspelt = new Set(
    issues.flatMap((issue) => {
      if (issue.code !== "unrecognized_keys") return [];
      const meant = issue.keys.flatMap((key) => closest(key, issue.message.split(", ")) ?? []);
      return meant.flatMap((key) => [issue.path.join("\n"), [...issue.path, key].join("\n")]);
    }),
  );
  return issues.flatMap((issue): Fault[] => {
    const path = [...base, ...(issue.path as KeyPath)];
    if (issue.code === "unrecognized_keys") return issue.keys.map((key) => unknownKey(key, issue.message, path));
    if (issue.code === "invalid_key") return [invalidName(path, issue.issues[0]?.message)];
    if (misspelt.has(issue.path.join("\n")) && (issue.code === "custom" || valueAt(root, path) === undefined))
      return [];
    const branches = issue.code === "invalid_union" ? issue.errors.filter((branch) => !branch.some(isWrongKind)) : [];
    const [nearest] = branches.sort((a, b) => misfit(a) - misfit(b));
    return nearest ? faultsOf(nearest, path, root) : [mismatch(issue, path, root)];
  });
}

export function validate<Data>(schema: z.ZodType<Data>, value: unknown) {
  // Each schema runs a few times, too few to repay compiling it.
  const { data, error } = schema.safeParse(value, { error: wording, jitless: true });
  return { data, faults: faultsOf(error?.issues ?? [], [], value) };
}

export function validateWhitelist(value: unknown) {
  const { data, faults } = validate(whitelistSchema, value);
  for (const fault of faults.filter(({ unknownKey }) => unknownKey)) {
    const { path } = fault;
    const key = String(path.at(-1));
    const isOfWorkflowArgument = path.length === 5 && path[0] === "workflows" && path[2] === "args";
    if (isOfWorkflowArgument && Object.hasOwn(inputRulesSchema.shape, key)) {
      fault.message = `${path[3]} is an argument of a workflow, so ${key} cannot apply to it.`;
      fault.hint = `Remove ${key}. The hook gets the argument as the model gives it, and also gets the context.`;
    } else fault.hint = homeOf(key, path.slice(0, -1), valueAt(value, path)) ?? fault.hint;
  }
  return { data, faults };
}
