import type { Json, Source, ToolSettings } from "./descriptor.js";
import { misconfigured } from "./failure.js";
import { isBlank, isObject, mapJson } from "./json.js";
import type { Context } from "./types.js";

/** The host's value, with its prefix. `label` says what it is for, such as "the base URL". */
export function readSource(source: Source, context: Context | undefined, label: string): Json {
  const value = "value" in source ? source.value : hostValue(source, context, label);
  const { prefix } = source;
  if (!prefix) return value;
  return Array.isArray(value) ? value.map((item) => `${prefix}${item}`) : `${prefix}${value}`;
}

type HostSource = Exclude<Source, { value: Json }>;

/** The token with which a caller signed in, as a context value. It is for this server, so it can only be exchanged. */
export class CallerToken {
  readonly #value: string;

  constructor(value: string) {
    this.#value = value;
  }

  /** The one that this source names, if it does. */
  static at(source: Source | undefined, context: Context | undefined): string | undefined {
    const given = source && "context" in source && context?.[source.context];
    return given instanceof CallerToken ? given.#value : undefined;
  }
}

/** What the source holds now, unchecked and without its prefix. */
export function peek(source: Source, context: Context | undefined): unknown {
  if ("value" in source) return source.value;
  if ("context" in source) return CallerToken.at(source, context) ?? context?.[source.context];
  // A worker has no process. CI systems give a variable that is unset as an empty one.
  const given = globalThis.process?.env[source.env];
  return source.default === undefined || given?.trim() ? given : source.default;
}

export const isSource = (part: unknown): part is Source =>
  isObject(part) && ("value" in part || "env" in part || "context" in part);

type SourceHolder = Partial<Pick<ToolSettings, "baseUrl" | "auth" | "headers" | "where" | "request">>;

/** Every source that goes into one request, or filters its answer. */
export const sourcesOf = ({ baseUrl, auth = [], headers = {}, where = [], request }: SourceHolder): Source[] =>
  [baseUrl, ...auth.flatMap(Object.values), ...Object.values(headers), ...where, ...(request?.inputs ?? [])].filter(
    isSource,
  );

export const hostOriginOf = (source: HostSource) =>
  "env" in source ? `the environment variable ${source.env}` : `the context key ${source.context}`;

function hostValue(source: HostSource, context: Context | undefined, label: string): Json {
  const isToken = CallerToken.at(source, context) !== undefined;
  const given = isToken ? undefined : peek(source, context);
  if (typeof given === "string" && (given.trim() || ("env" in source && given === source.default))) return given;
  const fail = (fault: string) => misconfigured(`${hostOriginOf(source)}, needed for ${label}, ${fault}`);
  if (isToken) throw fail("is the caller's own token, which only subjectToken may use");
  if (given == null || typeof given === "string") throw fail("has no value");

  const value = mapJson(given, (leaf) => {
    if (typeof leaf === "bigint") return String(leaf);
    if (leaf instanceof Date || leaf instanceof URL) return leaf.toJSON();
    if (leaf == null || typeof leaf === "string" || typeof leaf === "boolean" || Number.isFinite(leaf)) return leaf;
    throw fail("is not a JSON value");
  }) as Json;
  // A list that is empty, or holds only blanks, would lift the scope that it was meant to set.
  if (isBlank(value)) throw fail("has no value");
  return value;
}
