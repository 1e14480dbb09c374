// The runtime's public types.
import type { Dispatcher } from "undici";
import type { z } from "zod";
import type { Effect, InputJsonSchema, RateLimit } from "./descriptor.js";

export type ErrorKind =
  | "invalid_input"
  | "denied"
  | "misconfigured"
  | "unauthorized"
  | "not_found"
  | "conflict"
  | "rate_limited"
  | "rejected"
  | "unavailable"
  | "timeout"
  | "cancelled"
  | "outcome_unknown"
  | "bad_response";

export interface ToolSuccess<Data = unknown> {
  ok: true;
  /** For the program. */
  data: Data;
  /** For the model. */
  text: string;
  status: number;
  cached: boolean;
  truncated: boolean;
  durationMs: number;
  headers?: Record<string, string>;
  /** For the user. */
  display?: string;
  /** With `attach`: an image or PDF for the model, beside the text. */
  attachment?: { mediaType: string; bytes: Uint8Array };
  /** The tool that answered in this one's place. `data` then has that tool's shape. */
  fallback?: string;
}

export interface ToolFailure {
  ok: false;
  error: { kind: ErrorKind; message: string; retryable: boolean; status?: number };
  text: string;
  durationMs: number;
}

export type ToolResult<Data = unknown> = ToolSuccess<Data> | ToolFailure;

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

export type Approver = (request: GuardRequest) => boolean | Promise<boolean>;

/** `{ deny }` or `false` denies the call. */
// biome-ignore lint/suspicious/noConfusingVoidType: a guard that only observes has no return statement
export type Verdict = { deny?: string | undefined } | boolean | null | undefined | void;

export interface CallOptions<Ctx extends object = Context> {
  context?: Ctx;
  signal?: AbortSignal | undefined;
  /** Sent in the tool's `idempotencyKey` header, in place of a fresh key. */
  idempotencyKey?: string | undefined;
  /** Decides this call's approval, in place of the toolset's approver. */
  approve?: Approver | undefined;
  /** The model's id for this call, passed on to events. */
  callId?: string | undefined;
}

export interface Tool<Name extends string = string, Args = never, Data = unknown, Ctx extends object = never> {
  readonly name: Name;
  readonly description: string;
  readonly effect: Effect;
  /** Whether a call needs approval: `conditional` depends on its arguments. */
  readonly approval: "always" | "conditional" | "never";
  /** True with `requires`, `from` or `maxCalls`: outside a run, the tool is denied. */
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
  /** Whether this call would reach the approver. False for a call that is refused before that. */
  needsApproval(name: string, args: unknown): boolean;
}

export interface RunOptions<T extends AnyTool = AnyTool> {
  context?: Context;
  allow?: readonly T["name"][];
  /** Further rules for a tool's validated arguments, as a zod schema or JSON Schema. They only refuse. */
  constraints?: { [Name in T["name"]]?: z.ZodType | Record<string, unknown> };
}

export interface CallRecord {
  tool: string;
  /** Absent if the arguments were never accepted. */
  input: Readonly<Record<string, unknown>> | undefined;
  ok: boolean;
  outcome: "ok" | ErrorKind;
  durationMs: number;
}

// These two are intersections, so that one of particular tools fits wherever one of any tools is wanted.
export type Run<T extends AnyTool = AnyTool> = ToolCaller<T> & {
  /** Finished calls, in the order in which they ended. */
  readonly calls: readonly CallRecord[];
  /** `text` tells the model what it still has to call. */
  checkUsed(names: readonly string[], mode?: "all" | "any"): { ok: boolean; missing: string[]; text: string };
};

export type Toolset<T extends AnyTool = AnyTool> = ToolCaller<T> & {
  startRun(options?: RunOptions<T>): Run<T>;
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

/** The part of Keyv that the cache uses. */
export interface CacheStore {
  get(key: string): unknown;
  set(key: string, value: string, ttlMs?: number): unknown;
}

/** Runs around each call. `proceed` takes headers to add to the call's requests, and never rejects. */
export type Tracing = (
  call: { tool: string; description: string | undefined; callId: string | undefined },
  proceed: (headers?: Record<string, string>) => Promise<ToolResult>,
) => Promise<ToolResult>;

/** Counts requests against rate limits, in this process or across several. */
export interface RateCounter {
  /** Takes one request from the allowance of `key`. Gives 0, or the milliseconds until there is room. */
  take(key: string, limit: RateLimit): Promise<number>;
}

/** Keeps runs and rate limits for several processes. */
export interface RunStore extends RateCounter {}

export interface ToolsetOptions {
  runStore?: RunStore | undefined;
  approve?: Approver | undefined;
  beforeCall?: ((request: GuardRequest) => Verdict | Promise<Verdict>) | undefined;
  onEvent?: ((event: ToolEvent) => unknown) | undefined;
  /** Gets what the model is never shown: the error that a hook, guard, store or socket raised, unmasked. */
  onError?: ((error: unknown, call: { tool: string }) => unknown) | undefined;
  onFailure?: "return" | "warn" | "throw" | undefined;
  /** Shares the cache between processes. */
  cacheStore?: CacheStore | undefined;
  /** How long the store may take before it counts as a miss. Default: 250. */
  cacheStoreTimeoutMs?: number | undefined;
  tracing?: Tracing | undefined;
  /** Sends with this function: for signing, tests, or a platform's own. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  apis?: Record<string, ApiOptions> | undefined;
}

/** What `onEvent` hears. No event holds context, arguments, data or a host name. */
export type ToolEventDetail =
  | { type: "start" }
  /** `attempt` failed, and the next one follows after `delayMs`. */
  | { type: "retry"; attempt: number; delayMs: number; status: number | undefined }
  /** `shared`: it waits for an identical call in flight. `unavailable`: the store failed or was slow. */
  | { type: "cache"; outcome: "hit" | "miss" | "shared" | "cleared" | "unavailable" }
  /** The response differs from its spec at this output path. */
  | { type: "drift"; path: string; expected: string; received: string }
  | { type: "fallback"; to: string }
  | {
      type: "end";
      ok: boolean;
      outcome: "ok" | ErrorKind;
      status: number | undefined;
      cached: boolean;
      durationMs: number;
    };

export type ToolEvent = ToolEventDetail & {
  tool: string;
  /** Unique in this process, and the same on every event of one call. */
  id: number;
  /** The model's id for the call, if the host passed one. */
  callId: string | undefined;
};
