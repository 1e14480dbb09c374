import layout from "../../templates/code/tool.ts.hbs";
import type { HookReference, ToolPlan } from "../plan/types.js";
import { canonicalJson } from "../runtime/constraints.js";
import { DESCRIPTOR_FORMAT } from "../runtime/descriptor.js";
import { schemeOf } from "../runtime/http/credentials.js";
import { type Code, call, type Entry, literal, literalEntries, print, record } from "./code.js";
import { escapeText, quote } from "./escape.js";
import { typePrefix } from "./names.js";
import { Scope } from "./scope.js";
import { typeText } from "./types.js";
import { zodCode } from "./zod.js";

export interface ToolFileOptions {
  header: string;
  exported: string;
  sharedModule: string;
  otherPathsModule: string;
  /** The import specifier of a file that the whitelist names. */
  hookModule(file: string): string;
}

/** The file's text, and the shared schemas that it validates with. */
export function toolFile(tool: ToolPlan, options: ToolFileOptions): { text: string; validators: Set<string> } {
  const { header, exported } = options;
  const { reach, operation } = tool;
  const types = typePrefix(exported);
  const scope = new Scope([exported, `${types}Input`, `${types}Output`, `${types}Context`], options.sharedModule);
  const input = scope.declare("input");
  const contextKeys = Object.keys(tool.context);

  const view = {
    header,
    origin: escapeText(`${operation.method} ${operation.path}${operation.id ? ` (${operation.id})` : ""}`),
    api: reach.api,
    deprecated: operation.deprecated,
    exported,
    types,
    input,
    name: quote(tool.name),
    z: scope.zod,
    operationTool: scope.import("toolmint/runtime", "operationTool"),
    validator: print([zodCode(reach.input, scope, "tall"), ";"], "  "),
    output: reach.output === "none" ? "null" : typeText(reach.data ?? {}, scope),
    context:
      contextKeys.length > 0
        ? typeText({ type: "object", properties: tool.context, required: contextKeys }, scope)
        : "object",
    descriptor: print(record(descriptorEntries(tool, input, scope, options), "tall")),
  };
  return { text: layout({ ...view, imports: scope.importLines() }), validators: scope.validators };
}

function descriptorEntries(tool: ToolPlan, input: string, scope: Scope, options: ToolFileOptions): Entry[] {
  const { input: _input, data: _data, validate, text, cache, ...settings } = tool.reach;
  const { request, auth, security, approvalMessage, empty, errors } = settings;
  const hookOrLiteral = (value: unknown): Code => {
    if (!isHook(value)) return literal(value);
    const [file = "", name = ""] = value.hook.split("#");
    return scope.import(options.hookModule(file), name, name === "default" ? "hook" : name);
  };
  const words = (value: unknown): Code =>
    typeof value === "string" && value.includes("{{")
      ? call(`/* @__PURE__ */ ${scope.import("toolmint/runtime/templates", "template")}`, quote(value))
      : hookOrLiteral(value);
  // `check` finds the hook that an error belongs to by its key, at the start of a line: so no shorthand.
  const entriesOf = (values: object, write: (value: unknown) => Code) =>
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]): Entry => [key, [write(value)]]);

  const entries = new Map(literalEntries({ format: DESCRIPTOR_FORMAT, name: tool.name, ...settings }));
  if (auth && canonicalJson(security) === canonicalJson([auth.map(schemeOf)])) entries.delete("security");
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
  return [...entries, ["input", input], ...literalEntries({ inputSchema: tool.inputSchema, example: tool.example })];
}

/** More than a line of them stands in a file of its own, which no reviewer need read. */
export const hasManyOtherPaths = ({ reach }: ToolPlan) => `${reach.request.otherPaths ?? ""}`.length > 90;

function isHook(value: unknown): value is HookReference {
  return typeof value === "object" && value !== null && "hook" in value;
}
