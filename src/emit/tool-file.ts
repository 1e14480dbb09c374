import layout from "../../templates/code/tool.ts.hbs";
import type { HookReference, Reach, ReviewedFacts, ToolPlan } from "../plan/types.js";
import { fieldsAt, leavesOf, unionOf } from "../plan/values/alternatives.js";
import { DESCRIPTOR_FORMAT, operationText } from "../runtime/descriptor.js";
import {
  type Code,
  call,
  entriesOf,
  escapeText,
  list,
  literal,
  literalEntries,
  type Property,
  print,
  quote,
  record,
} from "./code.js";
import { typePrefix } from "./names.js";
import { FileScope } from "./scope.js";
import { argumentTypes, contextType, typeText } from "./types.js";
import { zodCode } from "./zod.js";

export interface ToolFileOptions {
  header: string;
  exported: string;
  sharedModule: string;
  otherPathsModule: string;
  lockDigest?: string | undefined;
  /** The import specifier of a file that the whitelist names. */
  hookModule(file: string): string;
  /** Where a tool or workflow is generated. */
  locate(name: string): { module: string; exported: string };
}

const NOT_EMITTED: Record<keyof ReviewedFacts, undefined> = {
  data: undefined,
  hiddenDefaults: undefined,
  scopes: undefined,
  unbound: undefined,
  shownInFailures: undefined,
  withheldInFailures: undefined,
  removedByOverlay: undefined,
  unread: undefined,
};

/** The file's text, and the shared schemas that it validates with. */
export function toolFile(tool: ToolPlan, options: ToolFileOptions): { text: string; validators: Set<string> } {
  const { header, exported } = options;
  const { reach, operation } = tool;
  const types = typePrefix(exported);
  const scope = new FileScope(
    [exported, ...["Input", "Output", "Answer", "Context", "Validate"].map((kind) => types + kind)],
    options.sharedModule,
  );
  const input = scope.declare("input");

  const view = {
    header,
    origin: escapeText(`${operationText(operation)}${operation.id ? ` (${operation.id})` : ""}`),
    api: reach.api,
    deprecated: operation.deprecated,
    exported,
    types,
    input,
    name: quote(tool.name),
    Tool: scope.importType("toolmint/runtime", "Tool"),
    args: argumentTypes(reach.input, scope),
    operationTool: scope.import("toolmint/runtime", "operationTool"),
    validator: print([zodCode(reach.input, scope, "tall"), ";"], "  "),
    output:
      reach.output === "none" ? "null" : typeText(reach.data ?? {}, scope, (hook) => importHook(hook, scope, options)),
    answer: tool.answer && typeText(tool.answer, scope),
    context: contextType(tool.context, scope),
    validate: validateTypes(tool, scope, options),
    reads: readsType(reach, scope, options),
    descriptor: print(record(descriptorEntries(tool, input, scope, options), "tall")),
    // Last, since the others add to them.
    imports: scope.importLines(),
  };
  return { text: layout(view), validators: scope.validators };
}

/** The types of a `validate` hook's third argument. */
function validateTypes({ reach: { validate }, targetRecord }: ToolPlan, scope: FileScope, options: ToolFileOptions) {
  if (!validate) return undefined;
  const used = importTools(validate.uses ?? [], scope, options).map(([name, local]) => `${name}: typeof ${local}`);
  return {
    Validate: scope.importType("toolmint/runtime", "Validate"),
    target: targetRecord ? typeText(targetRecord, scope, (hook) => importHook(hook, scope, options)) : "undefined",
    tools:
      used.length > 0 ? `${scope.importType("toolmint/runtime", "StepFunctions")}<{ ${used.join("; ")} }>` : "object",
  };
}

/** Each name, with the one that the file knows its tool by. */
export const importTools = (names: string[], scope: FileScope, { locate }: ToolFileOptions) =>
  [...new Set(names)].map((name): [string, string] => [name, scope.import(locate(name).module, locate(name).exported)]);

const importReads = ({ target, validate }: Partial<Reach>, scope: FileScope, options: ToolFileOptions) =>
  importTools([...(target ? [target.tool] : []), ...(validate?.uses ?? [])], scope, options);

/** What a tool's type gains if its guards read, so that a test can stub those reads. */
export function readsType(reach: Partial<Reach>, scope: FileScope, options: ToolFileOptions): string {
  const reads = importReads(reach, scope, options).map(([, local]) => `typeof ${local}`);
  return reads.length > 0 ? ` & { readonly "~reads"?: ${reads.join(" | ")} }` : "";
}

/** The descriptor's `reads`. */
export function readEntries(
  { target, validate }: Partial<Reach>,
  scope: FileScope,
  options: ToolFileOptions,
): Property[] {
  const reads = importReads({ target, validate }, scope, options);
  return reads.length > 0 ? [...literalEntries({ validateUses: validate?.uses }), ["reads", record(reads)]] : [];
}

function descriptorEntries(tool: ToolPlan, input: string, scope: FileScope, options: ToolFileOptions): Property[] {
  const { input: _input, validate, text, cache, ...settings } = { ...tool.reach, ...NOT_EMITTED };
  const { request, auth, security, approvalMessage, empty, errors, outputRules, linksFrom } = settings;
  // `check` finds the hook that an error belongs to by its key, at the start of a line: so no shorthand.
  const hookOrLiteral = (value: unknown): Code =>
    isHook(value) ? [importHook(value, scope, options)] : literal(value);
  const words = (value: unknown): Code => (typeof value === "string" ? textCode(value, scope) : hookOrLiteral(value));

  const entries = new Map(
    literalEntries({
      format: DESCRIPTOR_FORMAT,
      name: tool.name,
      ...settings,
      description: tool.fullDescription ?? settings.description,
    }),
  );
  if (isOnlyAlternative(auth, security)) entries.delete("security");
  if (hasManyOtherPaths(tool)) {
    const otherPaths = scope.import(options.otherPathsModule, options.exported, "otherPaths");
    entries.set(
      "request",
      record([...literalEntries({ ...request, otherPaths: undefined }), ["otherPaths", otherPaths]]),
    );
  }
  if (errors) entries.set("errors", record(entriesOf(errors, words)));
  for (const [key, code] of entriesOf({ approvalMessage, empty, validate, text }, words)) entries.set(key, code);
  if (cache) entries.set("cache", record(entriesOf(cache, hookOrLiteral), isHook(cache.when) ? "tall" : undefined));
  if (outputRules)
    entries.set("outputRules", list(outputRules.map((rule) => outputRuleCode(rule, tool, scope, options))));
  if (linksFrom) entries.set("findLinks", scope.import("toolmint/runtime/links", "findLinks"));
  if (tool.events) entries.set("events", scope.import("toolmint/runtime/events", tool.events));
  return [
    ...entries,
    ...readEntries(tool.reach, scope, options),
    ...literalEntries({ response: tool.response, ...tool.forRuntime }),
    ["input", input],
    ...literalEntries({ inputSchema: tool.inputSchema, example: tool.example?.(), lockDigest: options.lockDigest }),
  ];
}

/** Without `security`, the runtime takes the schemes of `auth`. */
function isOnlyAlternative(auth: Reach["auth"], [first, second]: Reach["security"] = []): boolean {
  if (!auth || second || first?.length !== auth.length) return false;
  return auth.every(({ scheme }, index) => first[index]?.scheme === scheme);
}

/** Only a text with a placeholder needs the template engine. */
export function textCode(text: string, scope: FileScope): Code {
  if (!text.includes("{{")) return quote(text);
  return call(`/* @__PURE__ */ ${scope.import("toolmint/runtime/templates", "template")}`, quote(text));
}

function importHook({ hook }: HookReference, scope: FileScope, { hookModule }: ToolFileOptions): string {
  const [file = "", name = ""] = hook.split("#");
  return scope.import(hookModule(file), name, name === "default" ? "hook" : name);
}

function outputRuleCode(
  rule: NonNullable<Reach["outputRules"]>[number],
  tool: ToolPlan,
  scope: FileScope,
  options: ToolFileOptions,
): Code {
  const { convert, ...rest } = rule;
  if (convert === "html")
    return record([...literalEntries(rest), ["convert", scope.import("toolmint/runtime/html", "htmlToText")]]);
  if (!isHook(convert)) return literal(rule);
  // The descriptor takes any function here, so this is what checks the hook against its field.
  const field = fieldsAt([tool.answer ?? {}], [...(tool.reach.unwrap ?? []), ...rule.path], {});
  const value = typeText(
    unionOf(leavesOf(field, {}).filter(({ type }) => type !== "null" && type !== "object")),
    scope,
  );
  const checked = `${importHook(convert, scope, options)} satisfies (value: ${value}) => unknown`;
  return record([...literalEntries(rest), ["convert", checked]], "tall");
}

/** More than a line of them stands in a file of its own, which no reviewer need read. */
export const hasManyOtherPaths = ({ reach }: ToolPlan) => `${reach.request.otherPaths ?? ""}`.length > 90;

function isHook(value: unknown): value is HookReference {
  return typeof value === "object" && value !== null && "hook" in value;
}
