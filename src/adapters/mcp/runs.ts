// Which run a request is part of, and whose it is.
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { sha256 } from "#platform";
import { approvingOf } from "../../runtime/guards/one-time-keys.js";
import { getOrInsert } from "../../runtime/maps.js";
import type { AnyTool, Context, Run, ToolCaller, Toolset } from "../../runtime/types.js";
import type { Caller, HttpHandlerOptions, McpOptions } from "./types.js";

export const RUN_META = "toolmint/run";
export const USER_META = "toolmint/user";
const RUN_HEADER = "Toolmint-Run";
const LONGEST_NAME = 200;

/** As much of a toolset or a run as the server uses. */
export type ServedTools = Pick<ToolCaller, "tools" | "call"> & { addUserText?: Run["addUserText"] | undefined };

/** The tools of one request, in the run that it names, if any. */
export type CallerFor = (run: string | undefined) => ServedTools;

/** Who sent a request, as its transport knows. */
export interface Sender {
  callerFor: CallerFor;
  /** The run that an HTTP header names. */
  run?: string | undefined;
  /** Tells this caller, and the session or the host's run that it is in, from the server's others. */
  identity?: () => unknown;
}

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

/** Adds the user's messages, which the client program has sent, to the run. */
export function addUserTexts(texts: unknown, run: ServedTools, { approver }: McpOptions): void {
  if (texts === undefined) return;
  // Its words would vouch for the values that it may not approve.
  if (approver === "toolset") throw invalid(`This server does not take _meta["${USER_META}"] from its clients.`);
  if (!Array.isArray(texts) || texts.some((text) => typeof text !== "string")) {
    throw invalid(`_meta["${USER_META}"] is a list of strings.`);
  }
  if (!run.addUserText) throw invalid(`_meta["${USER_META}"] needs a run, and this request is in none.`);
  // A guard that reads the store waits for them to be saved.
  for (const text of texts) void run.addUserText(text);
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

const soleCallers = new WeakMap<Caller, string>();

/** The one caller of a server that admits everyone who sends this `Authorization`, or everyone at all. */
export function soleCaller(shared: string | null): Caller {
  const caller = Object.freeze({});
  soleCallers.set(caller, callerDigest({}, shared));
  return caller;
}

export const isSoleCaller = (caller: Caller) => soleCallers.has(caller);

/**
 * What a caller is known by in all its requests. A digest of the request is not enough: a renewed token, or a context
 * that changes, would make a new caller, and so a new run with fresh limits that nobody has asked for.
 */
export function lastingName(verified: Caller): string | undefined {
  const { id, run } = verified;
  return run ? (approvingOf(run)?.grant?.caller ?? run.id) : (id ?? soleCallers.get(verified));
}

/** A session, as far as its run goes. */
export interface SessionRun {
  readonly runId: string;
  noteCall(): void;
}

/** Gives the sender of each request to one server. */
export function httpSenders(toolset: Toolset, { context: shared = {}, maxSessions }: HttpHandlerOptions) {
  // A handler that keeps no sessions may be in a new process at each request, where its runs would start afresh.
  const keepsRuns = Boolean(maxSessions || approvingOf(toolset)?.hasRunStore);
  // Servers for several tenants may share a store, and have callers of the same name.
  const callersRun = `caller-${callerDigest(shared)}`;

  return (verified: Caller, headers: Headers, session?: SessionRun): Sender => {
    const authorization = headers.get("authorization");

    const callerFor: CallerFor = (id) => {
      if (verified.run) return verified.run;
      const context = { ...shared, ...verified.context };
      const as = (caller = callerDigest(context, authorization)) => ({ caller, context, allow: verified.allow });
      if (id !== undefined) {
        if (verified.id === undefined && !authorization && !isAllData({ ...verified.context })) {
          throw invalid("This server cannot tell its callers' runs apart. Its `authenticate` must give each an `id`.");
        }
        return toolset.startRun({ ...as(verified.id), id });
      }
      const name = lastingName(verified);
      if (name === undefined || !keepsRuns) return withoutRunTools(toolset.forCaller(as()));
      const run = toolset.startRun({ ...as(name), id: session?.runId ?? callersRun });
      return session ? notingCalls(run, session) : run;
    };

    function identity() {
      const { caller = verified.id, context = verified.context } = approvingOf(verified.run)?.grant ?? {};
      return [caller ?? callerDigest(context, authorization), verified.run?.id ?? session?.runId ?? null];
    }

    return { callerFor, identity, run: headers.get(RUN_HEADER) ?? undefined };
  };
}

function notingCalls(run: ServedTools, session: SessionRun): ServedTools {
  return {
    tools: run.tools,
    addUserText: run.addUserText,
    call(name, args, options) {
      session.noteCall();
      return run.call(name, args, options);
    },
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
