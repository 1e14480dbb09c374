// What `defineTool` takes. No plan has checked it, and in JavaScript no compiler, so a slip could leave a guard open.

import * as z from "zod";
import type { ApprovalCondition, CommonSettings, Effect, ToolDescriptor } from "./descriptor.js";
import { MAX_ROW_ARGUMENTS, rowSourcesOf } from "./guards/same-row.js";
import { getOwn } from "./json.js";
import type { AnyTool, ToolSuccess } from "./types.js";

/** A number of milliseconds, or text such as `10s`. */
export type Duration = number | `${number}${"ms" | "s" | "m" | "h"}`;

/** What `execute` gives, less its failures, and with a composed tool's success unwrapped. */
export type DataIn<Returned> = Returned extends
  | { ok: false; retryable: boolean }
  | { ok: false; error: { retryable: boolean } }
  ? never
  : Returned extends ToolSuccess<infer Data>
    ? Data
    : Returned;

export interface ToolSpec<
  Name extends string,
  Schema extends z.ZodType,
  Returned,
  Ctx extends object,
  Api extends string = string,
  Used extends AnyTool = AnyTool,
> extends Omit<
    CommonSettings,
    "api" | "effect" | "approval" | "approvalMessage" | "timeout" | "target" | "timeBounds"
  > {
  name: Name;
  input: Schema;
  execute(input: z.output<Schema>, call: { context: Ctx; signal: AbortSignal }): Returned | Promise<Returned>;
  /** Default: `write`, or `read` with `cache`. */
  effect?: Effect;
  approval?: boolean | CommonSettings["approval"];
  timeout?: Duration;
  /** The API whose cache this tool shares and, as a write, clears. */
  api?: Api;
  /** The tools that `execute` calls. A toolset then knows their APIs and guards, without offering them. */
  uses?: readonly Used[];
  /** For the person who is asked. */
  approvalMessage?: string | ((input: z.output<Schema>) => string);
  /** For `linksFrom`: the export of `toolmint/runtime/links`. */
  findLinks?: (text: string) => string[][];
  cache?: { ttl: Duration; when?: "nonEmpty" | ((input: z.output<Schema>, data: DataIn<Returned>) => boolean) };
  text?: (input: z.output<Schema>, data: DataIn<Returned>) => string;
}

/** An object with no other keys than these. Each may be absent, unless it is `required`. */
function only(fields: Record<string, z.ZodType>, ...required: string[]) {
  const shape = Object.entries(fields).map(([key, field]) => [key, required.includes(key) ? field : field.optional()]);
  const takes = `It takes ${Object.keys(fields).join(", ")}.`;
  return z.strictObject(Object.fromEntries(shape), {
    error: (issue) => (issue.code === "unrecognized_keys" ? `has no option ${issue.keys[0]}. ${takes}` : undefined),
  });
}

/** The values are checked where a wrong one would guard nothing. */
function specSchema() {
  const [any, text, number] = [z.unknown(), z.string(), z.number()];
  const cap = z.custom((value) => typeof value === "number" && value >= 0, "expected a number of 0 or more");
  // `checkRules` judges a path.
  const path = z.custom((value) => value !== undefined, "expected the path of an argument");
  const sources = only({ arg: path, tool: text, path: z.array(text), user: z.literal(true), context: text }, "arg")
    .refine((source) => ["tool", "user", "context"].filter((key) => key in source).length === 1, ONE_SOURCE)
    .refine((source) => "tool" in source === "path" in source, ONE_SOURCE)
    .array();
  const condition = {
    path: z.array(text),
    total: cap,
    enum: z.array(any),
    minimum: number,
    maximum: number,
    exclusiveMinimum: number,
    exclusiveMaximum: number,
    minLength: number,
    maxLength: number,
    pattern: text,
    minItems: number,
    maxItems: number,
  } satisfies Record<keyof ApprovalCondition, z.ZodType>;
  const unless = only({ unless: only(condition, "path").array() }, "unless");
  return only({
    name: any,
    description: any,
    input: any,
    execute: any,
    effect: z.enum(["read", "write", "destructive"]),
    api: any,
    uses: any,
    timeout: any,
    cache: only({ ttl: any, when: any }),
    text: any,
    maxChars: any,
    display: any,
    fallback: any,
    internal: any,
    approval: z.preprocess((given) => (typeof given === "boolean" ? undefined : given), unless.optional()),
    approvalMessage: any,
    requires: z.array(text),
    from: sources,
    linksFrom: sources,
    findLinks: any,
    sameRow: z.array(path),
    unvouched: z.literal("ask"),
    maxCalls: cap,
    maxTotal: only({ path, max: cap }, "path", "max").array(),
  } satisfies Record<keyof ToolSpec<string, z.ZodType, unknown, object>, z.ZodType>);
}

const ONE_SOURCE = "expected one source: user, context, or tool with path";

let schema: z.ZodType | undefined;

export function checkSpec(spec: { name: string }): void {
  schema ??= specSchema();
  const { issues = [] } = schema.safeParse(spec).error ?? {};
  // A misspelt key is often the cause of a missing one.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (!issue) return;
  const place = issue.path.length > 0 ? `${issue.path.join(".")} of ${spec.name}` : "defineTool";
  throw new TypeError(`${place}${issue.code === "unrecognized_keys" ? "" : " is not valid:"} ${issue.message}`);
}

/** A rule that names no argument would guard nothing. */
export function checkRules(tool: ToolDescriptor): void {
  const { name, inputSchema, from = [], linksFrom = [], sameRow = [], maxTotal = [] } = tool;
  const paths = [...[...from, ...linksFrom].map(({ arg }) => arg), ...sameRow, ...maxTotal.map(({ path }) => path)];
  const isOpen = inputSchema.additionalProperties !== false;
  const unknown = paths.find(
    (path) => !Array.isArray(path) || !(isOpen || getOwn(inputSchema.properties, path[0] ?? "")),
  );
  if (unknown)
    throw new TypeError(`${name} has a guard on ${JSON.stringify(unknown)}, which is not the path of an argument.`);
  if (linksFrom.length > 0 && !tool.findLinks) {
    throw new TypeError(`${name} has linksFrom, so it needs findLinks from "toolmint/runtime/links".`);
  }
  if (sameRow.length > MAX_ROW_ARGUMENTS) throw new TypeError(`sameRow takes at most ${MAX_ROW_ARGUMENTS} arguments.`);
  if (sameRow.length > 0 && !rowSourcesOf(tool).some(({ args }) => args.length === sameRow.length)) {
    throw new TypeError(`The sameRow arguments of ${name} each need a from that names one and the same tool.`);
  }
}
