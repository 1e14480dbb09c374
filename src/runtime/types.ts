// The runtime's public types.

import type { Dispatcher } from "undici";
import type { z } from "zod";
import type { Effect, InputJsonSchema } from "./descriptor.js";
import type { RecordingEntry } from "./types/recording.js";
import type { AuditRecord, CallRecord, ToolEvent, ToolResult, Tracing } from "./types/results.js";
import type { CacheStore, RunSnapshot, RunStore } from "./types/stores.js";
import type { WireRecord } from "./types/wire.js";

export type * from "./types/recording.js";
export type * from "./types/results.js";
export type * from "./types/stores.js";
export type * from "./types/wire.js";

export type Context = Readonly<Record<string, unknown>>;

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: InputJsonSchema;
}

export interface GuardRequest {
  tool: string;
  /** Validated and frozen: exactly what is sent. */
  input: Readonly<Record<string, unknown>>;
  context: Context;
  run: Run | undefined;
}

/** A value that none of its argument's sources vouches for. */
export interface UnvouchedValue {
  /** Its path, such as `to` or `lines.sku`. Under `sameRow`, the paths joined by "and". */
  argument: string;
  /** The value, a link in it, or under `sameRow` a list of the values. */
  value: unknown;
  rule: "from" | "linksFrom" | "sameRow";
}

export interface ApprovalRequest extends GuardRequest {
  /** All that the person needs, as plain text in which no argument can forge or hide a line. */
  prompt: string;
  /** The tool's `approval.message`, filled in, on one line. */
  message: string | undefined;
  unvouched: readonly UnvouchedValue[];
  /** With a `target`: the record as its read shows it, or a list of them for a list argument. */
  target?: unknown;
  /**
   * The outermost tool, if this call is a step or a fallback of another. That one has begun and may have written,
   * so the approver must answer in place: refusing now and repeating it with the answer could repeat a write.
   */
  partOf: string | undefined;
}

/** Only `true` approves. With `"toolset"`, a call's own approver leaves the question to the toolset's. */
export type Approver = (request: ApprovalRequest) => boolean | "toolset" | Promise<boolean | "toolset">;

/** `{ deny }` or `false` denies the call. */
// biome-ignore lint/suspicious/noConfusingVoidType: a guard that only observes has no return statement
export type Verdict = { deny?: string | undefined } | boolean | null | undefined | void;

export interface CallOptions<Ctx extends object = Context> {
  context?: Ctx;
  signal?: AbortSignal | undefined;
  /** Sent in the tool's `idempotencyKey` header, in place of a fresh key. Its steps get keys derived from it. */
  idempotencyKey?: string | undefined;
  /** Decides the approval of this call and of its steps, in place of the toolset's approver. */
  approve?: Approver | undefined;
  /** The person has said no to this call, so it is denied even if it no longer needs approval. */
  declined?: boolean | undefined;
  /** The model's id for this call, passed on to events. */
  callId?: string | undefined;
  /** Who the call is for, in audit records and the cache. A run's own `caller` comes first. */
  caller?: string | undefined;
  /** The caller's `traceparent` and `tracestate`, for `tracing` to continue. */
  traceContext?: Record<string, string> | undefined;
}

export interface Tool<
  Name extends string = string,
  Args = never,
  Data = unknown,
  Ctx extends object = never,
  Api extends string = string,
  Answer = Data,
> {
  /** Only a type: what the API answers, before any shaping. */
  readonly "~answer"?: Answer;
  readonly name: Name;
  /** The APIs that it calls. */
  readonly apis?: readonly Api[];
  /** A toolset neither shows it to the model nor lets the model call it. */
  readonly internal?: boolean;
  readonly description: string;
  readonly effect: Effect;
  /** Whether a call needs approval: `conditional` depends on its arguments, and on what vouches for them. */
  readonly approval: "always" | "conditional" | "never";
  /** Whether a guard needs a run's history. Outside a run, the tool is then denied. */
  readonly needsRun: boolean;
  readonly inputSchema: InputJsonSchema;
  call(
    args: Args,
    ...options: object extends Ctx ? [options?: CallOptions<Ctx>] : [options: CallOptions<Ctx> & { context: Ctx }]
  ): Promise<ToolResult<Data>>;
}

/** Any tool, whatever its types. */
export type AnyTool = Omit<Tool, "call"> & { call(args: never, options: never): Promise<ToolResult> };

export type ArgsOf<T extends AnyTool> = Parameters<T["call"]>[0];
export type DataOf<T extends AnyTool> = Extract<Awaited<ReturnType<T["call"]>>, { ok: true }>["data"];
type DataByName<T extends AnyTool, Name> = Name extends T["name"] ? DataOf<Extract<T, { name: Name }>> : unknown;

/** What a toolset and a run have in common, and all that an adapter needs. */
export interface ToolCaller<T extends AnyTool = AnyTool> {
  /** The tools that can be called here. */
  readonly tools: readonly T[];
  definitions(): ToolDefinition[];
  /** `args` is whatever the model sent: an object, or JSON text. */
  call<Name extends T["name"] | (string & {})>(
    name: Name,
    args?: unknown,
    options?: CallOptions,
  ): Promise<ToolResult<DataByName<T, Name>>>;
  /**
   * Whether this call would reach the approver. False for a call that is refused before that.
   * It cannot wait for a `runStore`, so it is true wherever the stored history could make the call ask.
   */
  needsApproval(name: string, args: unknown, options?: Pick<CallOptions, "context">): boolean;
  /** What the approver would be given for this call, if it would be asked. It sends only a target's read, and never rejects. */
  pendingApproval(
    name: string,
    args: unknown,
    options?: Pick<CallOptions, "context">,
  ): Promise<ApprovalRequest | undefined>;
}

/** What the host grants one caller. */
export interface CallerOptions<T extends AnyTool = AnyTool> {
  /** Who the calls are for. It is in audit records, and keeps one caller's runs and cache entries from another's. */
  caller?: string | undefined;
  context?: Context | undefined;
  allow?: readonly T["name"][] | undefined;
  /** Further rules for a tool's validated arguments, as a zod schema or JSON Schema. They only refuse. */
  constraints?: { [Name in T["name"]]?: z.ZodType | Record<string, unknown> };
}

export interface RunOptions<T extends AnyTool = AnyTool> extends CallerOptions<T> {
  /** The same id and `caller` are the same run: in this toolset, or with a `runStore` in any process. */
  id?: string | undefined;
  /** What `snapshot` gave. */
  restore?: RunSnapshot | undefined;
  /** The user's own words, which vouch for values under `$user`. Never a tool's result. */
  userText?: string | readonly string[] | undefined;
}

// These are intersections, so that one of particular tools fits wherever one of any tools is wanted.
export type Run<T extends AnyTool = AnyTool> = ToolCaller<T> & {
  readonly id: string | undefined;
  /** The latest 1,000 calls that were made through this object, in the order in which they ended. */
  readonly calls: readonly CallRecord[];
  /** Counts for every later call, awaited or not. It resolves when a `runStore` has been told, and never rejects. */
  addUserText(text: string): Promise<void>;
  snapshot(): Promise<RunSnapshot>;
  /** `text` tells the model what it still has to call. */
  checkUsed(names: readonly string[], mode?: "all" | "any"): { ok: boolean; missing: string[]; text: string };
};

export type Toolset<T extends AnyTool = AnyTool> = ToolCaller<T> & {
  startRun(options?: RunOptions<T>): Run<T>;
  /** The tools as one caller has them, outside any run. */
  forCaller(options: CallerOptions<T>): ToolCaller<T> & Pick<CallerOptions, "caller">;
  /** Refuses new calls, waits for those in flight, then closes the sockets. */
  close(): Promise<void>;
};

/** A token or key, or a basic login. */
export type ProvidedCredential = string | { username: string; password: string };
/** Keyed by the spec's security scheme. A bare credential is for the first scheme that suffices alone. */
export type ProvidedCredentials = Record<string, ProvidedCredential | null | undefined> | string | null | undefined;

export interface ApiOptions {
  baseUrl?: string | undefined;
  /** Asked once per call, after the guards and inside the deadline. */
  credentials?: (
    context: Context,
    call: { tool: string; signal: AbortSignal },
  ) => ProvidedCredentials | Promise<ProvidedCredentials>;
  /** For proxies, private CAs and mTLS. The host closes it. */
  dispatcher?: Dispatcher | undefined;
}

export interface ToolsetOptions<Api extends string = string> {
  runStore?: RunStore | undefined;
  /** How long the run store may be silent before a guarded call is denied. Default: 1000. */
  runStoreTimeoutMs?: number | undefined;
  /** Gets one record for each call. A call does not wait for it, and `close` does. */
  onAudit?: ((record: AuditRecord) => unknown) | undefined;
  /** Gets each user text, and each call with its data, for `replay` and `tighten`. It is waited for as `onAudit` is. */
  onRecord?: ((entry: RecordingEntry) => unknown) | undefined;
  approve?: Approver | undefined;
  beforeCall?: ((request: GuardRequest) => Verdict | Promise<Verdict>) | undefined;
  onEvent?: ((event: ToolEvent) => unknown) | undefined;
  /** Gets each request with its answer, whole but for secrets. It holds the fields that the model is not shown. */
  onWire?: ((record: WireRecord) => unknown) | undefined;
  /** Gets what the model is never shown: the error that a hook, guard, store or socket raised, unmasked, and a token server's reason. */
  onError?: ((error: unknown, call: { tool: string }) => unknown) | undefined;
  onFailure?: "return" | "warn" | "throw" | undefined;
  /** Shares the cache between processes. */
  cacheStore?: CacheStore | undefined;
  /** How long the store may be silent before it counts as a miss. Default: 250. */
  cacheStoreTimeoutMs?: number | undefined;
  tracing?: Tracing | undefined;
  /** Sends with this function: for signing, tests, or a platform's own. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  apis?: { [Name in Api]?: ApiOptions | undefined } | undefined;
}
