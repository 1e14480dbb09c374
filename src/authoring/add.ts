// `add`: drafts an entry for an operation, and appends it to the whitelist.

import { isDeepStrictEqual } from "node:util";
import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import { nonEmpty } from "../plan/compact.js";
import { toolDescription } from "../plan/descriptions.js";
import { choosesPage, isPageSize } from "../plan/vocabulary.js";
import { wordsOf } from "../runtime/sensitive.js";
import type { ListedOperation } from "../spec/listing.js";
import { intendedVariants } from "../spec/schema.js";
import type { Operation } from "../spec/types.js";
import { loadWhitelist, parseWhitelist, readWhitelistText, type Whitelist } from "../whitelist/load.js";
import { type InputRules, TOOL_NAME, type ToolEntry } from "../whitelist/schema.js";
import { findOperation, type OpenApi, openApis, toolsByOperation, tryEntries } from "./apis.js";
import {
  claimToolName,
  type Draft,
  effectSuggestion,
  entryLines,
  mergeSuggestion,
  selectorOf,
  snakeCase,
} from "./entry.js";
import { envelopeKeys } from "./envelopes.js";
import { insertEntry, writeWhitelist } from "./insert.js";
import { firstOutput, type OfferedInput, offeredInputs, outputPaths } from "./offers.js";
import { targetSuggestion } from "./target.js";
import { comment } from "./yaml-lines.js";

const PATHS_CONSIDERED = 200;
const NAMES_IN_A_COMMENT = 30;

export interface AddOptions {
  config?: string | undefined;
  api?: string | undefined;
  name?: string | undefined;
}

export interface AddResult {
  ok: true;
  /** Warnings: what the new entries still need before they generate. */
  diagnostics: Diagnostic[];
  file: string;
  added: { name: string; api: string; operation: string; text: string }[];
}

function listing(label: string, names: string[]): string[] {
  const rest = names.length > NAMES_IN_A_COMMENT ? ", and more (toolmint list --show)" : "";
  return names.length > 0 ? comment(`${label}: ${names.slice(0, NAMES_IN_A_COMMENT).join(", ")}${rest}`) : [];
}

function draftEntry(api: OpenApi, listed: ListedOperation, name: string, taken: Set<string>): Draft {
  const operation = api.spec.read(listed);
  const paths = outputPaths(operation, api.settings, PATHS_CONSIDERED);
  const output = firstOutput(operation, paths);
  const unchosen = paths.filter(({ path }) => !(Array.isArray(output) && output.includes(path)));
  const pathsThatAre = (isSensitive: boolean) =>
    unchosen.filter(({ sensitive }) => sensitive === isSensitive).map(({ path }) => path);

  const inputs = offeredInputs(api, listed);
  // A PUT erases what it does not send.
  const isNamed = (input: OfferedInput) =>
    listed.method === "PUT" && input.in === "body" ? input.state !== "bound" : input.isWorthNaming;
  const named = inputs.filter(isNamed).map((input) => input.name);
  const entry: ToolEntry = {
    operation: selectorOf(api.spec, listed),
    description: toolDescription(operation).replace(/\s+/g, " "),
    input: nonEmpty(named),
    output,
    ...envelopeKeys(operation, api.settings),
  };
  const { pageSize, window, mover } = forLongAnswers(api, operation, entry, inputs);
  const [sized, rules] = pageSize ?? [];
  if (sized && rules) entry.input = [...named.filter((each) => each !== sized), { [sized]: rules }];
  const optional = inputs
    .filter((input) => input.state === "optional" && !isNamed(input) && input.name !== sized)
    .map((input) => input.name);
  const implied = inputs.filter((input) => input.state === "required" && !isNamed(input)).map((input) => input.name);

  return {
    name,
    entry: { ...entry, window },
    comments: {
      operation: [
        ...listing("Already allowed as", toolsByOperation(api).get(listed) ?? []),
        ...(operation.deprecated ? ["# The spec marks this operation as deprecated."] : []),
      ],
      input: [
        ...listing("Exposed too, since the spec requires them", implied),
        ...listing("Optional inputs", optional),
        ...listing(
          "For later pages, add paginate or list",
          optional.filter((each) => each === mover),
        ),
      ],
      output: [
        ...listing("Other fields", pathsThatAre(false)),
        ...listing("Left out as sensitive", pathsThatAre(true)),
        ...(output === "all"
          ? ["# The spec names no fields. If the answer is JSON, list those that the model needs."]
          : []),
      ],
    },
    footer: [
      ...effectSuggestion(listed),
      ...mergeSuggestion(api.spec, listed),
      ...targetSuggestion(api, listed, name, entry, taken),
    ],
  };
}

function chooseName(listed: ListedOperation, taken: Set<string>, given: string | undefined): string {
  if (given === undefined) return claimToolName(listed, taken);
  if (taken.has(given)) throw new DiagnosticError(`There is already a tool named ${given}.`);
  if (TOOL_NAME.test(given) && given !== "__proto__") return given;
  const hint = `A name is snake_case, and at most 64 characters: ${snakeCase(given).slice(0, 64) || "find_customer"}.`;
  throw new DiagnosticError(`${given} cannot be a tool's name.`, { hint });
}

/** The edit is made on text, so it is read back before it is trusted. */
function assertOnlyAdded(before: Whitelist, after: Whitelist, added: AddResult["added"]) {
  const isComplete = added.every(({ api, name }) => after.data.apis[api]?.tools?.[name]);
  const rest = ({ data }: Whitelist) =>
    Object.values(data.apis).map((api) => ({
      ...api,
      tools: Object.entries(api.tools ?? {}).filter(([tool]) => !added.some(({ name }) => name === tool)),
    }));
  if (isComplete && isDeepStrictEqual(rest(before), rest(after))) return;
  const hint = `Add this under tools yourself:\n${added.map(({ text }) => text).join("\n")}`;
  throw new DiagnosticError("The whitelist's layout leaves no safe place for a new entry.", { hint });
}

/** Appends an entry for each operation, or for none if one cannot be found. */
export async function addOperations(selectors: string[], options: AddOptions): Promise<AddResult> {
  const whitelist = loadWhitelist(options.config);
  const { file } = whitelist;
  const apis = await openApis(whitelist, options.api);
  const taken = new Set(whitelist.toolNames);
  const added: AddResult["added"] = [];
  const needs: Diagnostic[] = [];
  let text = readWhitelistText(file);

  for (const selector of selectors) {
    const { api, listed } = findOperation(apis, selector);
    const draft = draftEntry(api, listed, chooseName(listed, taken, options.name), taken);
    const { name, entry } = draft;
    text = insertEntry(file, text, api.name, draft);
    added.push({ name, api: api.name, operation: entry.operation, text: entryLines(draft).join("\n") });
    api.tools = { ...api.tools, [name]: entry };
    needs.push(...tryEntries(api, { [name]: entry }).errors);
  }

  const edited = parseWhitelist(file, text);
  assertOnlyAdded(whitelist, edited, added);
  writeWhitelist(file, text);

  const diagnostics = needs.map((need): Diagnostic => {
    const entry = added.find(({ name }) => name === need.tool);
    const place = need.place ?? (entry && edited.placeOf("apis", entry.api, "tools", entry.name));
    return { ...need, severity: "warning", place };
  });
  return { ok: true, diagnostics, file, added };
}

const LARGEST_PAGE = 50;
const USUAL_PAGE = 20;

const LONG_TEXT = /(^| )(body|content|text|diff|patch|html|markdown)$/;
const LONG_IN_ROWS = /(^| )(description|message)$/;

/** The input that sets the size of a page, with rules inside the spec's own bounds. */
function pageSizeOf({ parameters }: Operation, inputs: OfferedInput[]): [string, InputRules] | undefined {
  const parameter = parameters.find(({ name, in: location }) => location === "query" && isPageSize(name));
  const input = inputs.find(({ name, state }) => name === parameter?.name && state !== "bound");
  const [variant, other] = parameter ? intendedVariants(parameter.schema).filter(({ type }) => type !== "null") : [];
  if (!input || other || !/^(integer|number)$/.test(variant?.type ?? "")) return undefined;
  const { minimum: least = 1, maximum: most = Infinity, ...more } = variant?.constraints ?? {};
  if (more.enum || more.multipleOf) return undefined;
  const minimum = Math.max(1, least, (more.exclusiveMinimum ?? 0) + 1);
  const maximum = Math.min(Math.max(LARGEST_PAGE, minimum), most, (more.exclusiveMaximum ?? Infinity) - 1);
  if (minimum > maximum) return undefined;
  return [input.name, { minimum, maximum, default: Math.min(Math.max(USUAL_PAGE, minimum), maximum) }];
}

/** What a first entry says where a read's answer can be long: a page size, and `window`. */
function forLongAnswers(api: OpenApi, operation: Operation, entry: ToolEntry, inputs: OfferedInput[]) {
  const reach = tryEntries(api, { tool: entry }).tools[0]?.reach;
  if (reach?.effect !== "read" || reach.output === "none") return {};
  const shows = (name: RegExp) =>
    Array.isArray(entry.output) &&
    entry.output.some((path) => {
      const keys = String(path).split(".");
      return !keys.includes("*") && name.test(wordsOf(keys.at(-1) ?? ""));
    });
  const isText = reach.data?.type === "string" && reach.data.format !== "binary";
  const mover = inputs.find(({ name }) => choosesPage(name))?.name;
  const isLong = isText || shows(LONG_TEXT) || (reach.rows !== undefined && (!mover || shows(LONG_IN_ROWS)));
  const canSkip = !Object.hasOwn(reach.input.properties ?? {}, "skip");
  return {
    pageSize: reach.rows && pageSizeOf(operation, inputs),
    window: (isLong && canSkip) || undefined,
    mover: reach.rows && mover,
  };
}
