// Which run a request is part of, and whose it is.
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { sha256 } from "#platform";
import { approvingOf } from "../../runtime/guards/one-time-keys.js";
import { getOrInsert } from "../../runtime/maps.js";
import type { AnyTool, Context, ToolCaller, Toolset } from "../../runtime/types.js";
import type { Caller } from "./types.js";

export const RUN_META = "toolmint/run";
export const RUN_HEADER = "Toolmint-Run";
const LONGEST_NAME = 200;

/** As much of a toolset or a run as the server uses. */
export type ServedTools = Pick<ToolCaller, "tools" | "call">;

/** The tools of one request, in the run that it names, if any. */
export type CallerFor = (run: string | undefined) => ServedTools;

const invalid = (message: string) => new ProtocolError(ProtocolErrorCode.InvalidParams, message);

/** A name that cannot be used is refused: going on in another run would reset the limits of the one that was meant. */
export function runNamed(inMeta: unknown, inHeader: string | undefined): string | undefined {
  const name = inMeta ?? inHeader;
  if (name === undefined) return undefined;
  if (typeof name !== "string" || name === "" || name.length > LONGEST_NAME) {
    throw invalid(`A run's name is a string of 1 to ${LONGEST_NAME} characters.`);
  }
  if (name !== (inHeader ?? name)) throw invalid(`_meta["${RUN_META}"] and ${RUN_HEADER} name different runs.`);
  return name;
}

/** A session or a client may be made anew for each request, and may keep its user in a private field. */
function isData(value: unknown): boolean {
  if (Object(value) !== value) return true;
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Whether a digest of it says all that it holds, at any depth. */
function isAllData(value: unknown, seen = new Set<unknown>()): boolean {
  if (Object(value) !== value || value instanceof Date || seen.has(value)) return true;
  return isData(value) && Object.values(value as object).every((part) => isAllData(part, seen.add(value)));
}

/** Stands for a caller that has no `id`: its token, and the plain data in its context. */
function callerDigest(context: Context = {}, authorization: string | null = null): string {
  const seen = new Set<unknown>();
  const json = JSON.stringify([context, authorization], (_, part) => {
    if (typeof part === "bigint") return String(part);
    if (typeof part !== "object") return part;
    return isData(part) && !seen.has(part) && seen.add(part) ? part : null;
  });
  return sha256(json).slice(0, 32);
}

/** Who sent a request, and the run that the host has put it in. */
export function httpIdentity({ id, context, run }: Caller, headers: Headers): unknown {
  const { caller = id, context: granted = context } = approvingOf(run)?.grant ?? {};
  return [caller ?? callerDigest(granted, headers.get("authorization")), run?.id ?? null];
}

/** A request that names no run has none: one that began with each request would reset `maxCalls`. */
export function httpCallers(toolset: Toolset, verified: Caller, headers: Headers, shared: Context = {}): CallerFor {
  return (id) => {
    if (verified.run) return verified.run;
    const context = { ...shared, ...verified.context };
    const authorization = headers.get("authorization");
    const granted = { caller: verified.id ?? callerDigest(context, authorization), context, allow: verified.allow };
    if (id === undefined) return withoutRunTools(toolset.forCaller(granted));
    if (
      verified.id === undefined &&
      !authorization &&
      !Object.values(verified.context ?? {}).every((value) => isAllData(value))
    ) {
      throw invalid("This server cannot tell its callers' runs apart. Its `authenticate` must give each an `id`.");
    }
    return toolset.startRun({ ...granted, id });
  };
}

/** One client on a connection of its own. The connection is the run of the calls that name none. */
export function connectionCallers(toolset: Toolset, context: Context | undefined): CallerFor {
  const caller = callerDigest(context);
  const connection = toolset.startRun({ caller, context });
  return (id) => (id === undefined ? connection : toolset.startRun({ id, caller, context }));
}

const runlessTools = new WeakMap<readonly AnyTool[], AnyTool[]>();

/** Outside a run, the tools that need one are denied, so the model is not shown them. */
function withoutRunTools({ tools, call }: ToolCaller): ServedTools {
  return { tools: getOrInsert(runlessTools, tools, () => tools.filter(({ needsRun }) => !needsRun)), call };
}
