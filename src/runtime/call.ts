// The state of one call, which every layer reads, and its way to the host's code.

import type { LRUCache } from "lru-cache";
import { Deadline } from "./deadline.js";
import type { FieldPath, ToolDescriptor } from "./descriptor.js";
import type { CallFailure } from "./failure.js";
import type { Secrets } from "./secrets.js";
import type {
  AuditRecord,
  CallOptions,
  Context,
  GuardName,
  ToolEventDetail,
  ToolSuccess,
  ToolsetOptions,
} from "./types.js";

export type Input = Record<string, unknown>;

export interface ValidInput {
  /** A private copy. Integers past 2^53 are digit strings. */
  input: Input;
  /** The same, with those integers as bigints. It is `input` itself where there are none. */
  wireInput: Input;
}

/** A success before it is put into words. This is all that the cache keeps. */
export interface Answer {
  /** Null for an empty body and under `output: none`; bytes for a binary body. */
  data: unknown;
  status: number;
  headers?: Record<string, string> | undefined;
  /** Of a binary body. */
  mediaType?: string | undefined;
  /** Says why it is no plain success, in place of the tool's own text. */
  caveat?: string | undefined;
  /** Says that more rows exist, and how to get them. */
  more?: string | undefined;
  /** How many rows the model's own filters dropped. */
  unmatched?: number | undefined;
  /** Under `window`, the data is the part from `skip` on. */
  window?: { unit: "rows" | "characters"; path: FieldPath; skip: number; total: number } | undefined;
  /** The rest of another tool's result, which a hand-written one has returned. */
  stepResult?: Pick<ToolSuccess, "text" | "durationMs" | "display" | "attachment" | "fallback"> | undefined;
  /** Of the results that a hand-written tool was given, any of which may be in its answer. */
  recipes?: TextRecipes | undefined;
  cached?: boolean;
}

/** All that a success's text was written from, but for its data. It holds secrets, and never leaves the process. */
export interface TextRecipe {
  tool: ToolDescriptor;
  input: unknown;
  notices: (string | undefined)[];
  secrets: Secrets | undefined;
  answer: Omit<Answer, "data">;
}

export type TextRecipes = Map<string, TextRecipe | undefined>;

/** One call's work, fixed before any guard is asked about it. */
export interface Job {
  /**
   * Everything beyond the tool's definition that the answer depends on. It is hashed into the cache key.
   * Undefined where one caller cannot be told from another: the call is then neither cached nor shared.
   */
  identity(): string | undefined | Promise<string | undefined>;
  perform(): Promise<Answer>;
  /** Undefined until its credentials are known. */
  secrets?(): Secrets | undefined;
  /** Adds what the work had done by the time that the call failed. */
  explain?(failure: CallFailure): CallFailure;
  /** With the API's name, it says whose cache entries these are. Without it, they are those of every API of that name. */
  baseUrl?: (() => string) | undefined;
  /** The APIs of its steps. A write to any of them ends its entries too. */
  stepApis?: string[];
  /**
   * It may neither take another call's answer nor give its own: a step has guards, or reads what its `identity` lacks.
   * A step may come to light only as the work is done.
   */
  isPrivate?(): boolean;
  /** Keeps its answers' recipes, which no store may see. An entry whose recipes have left it is a miss. */
  recipes?: LRUCache<string, TextRecipes> | undefined;
}

/** Hears what the runtime makes of a call's responses, before any of that is put into words. It is for `verify`. */
export interface Inspector {
  /** Paging stops after this many. */
  readonly maxPages: number;
  /** A 2xx's JSON, before it is judged. `isStream`: it is the list of a stream's records. */
  body(json: string, isStream: boolean): void;
  /** Why a 2xx gives no answer. Neither this nor `stuck` quotes a value. */
  unconfirmed(cause: string): void;
  /** Why paging could not go on to the end of the list. */
  stuck(cause: string): void;
}

/** Under this key, a call's options hold its `Inspector`. */
export const INSPECTOR = Symbol.for("toolmint.inspector");

/** What came of a call's guards. */
export interface GuardResult {
  approval?: AuditRecord["approval"];
  /** Absent if it passed them all. */
  refusal?: { guard: GuardName; cause: unknown } | undefined;
  /** Lets the next call on its target go on. */
  endTurn?: (() => void) | undefined;
}

export interface CalledTool {
  readonly descriptor: ToolDescriptor;
  readonly isWorkflow?: boolean | undefined;
  /** Whether it reads the context again later, by when the host may have reused the object for another user. */
  rereadsContext?(toolset: ToolsetOptions): boolean;
}

let lastId = 0;

export class Call {
  readonly #startedAt = performance.now();
  readonly id = ++lastId;
  readonly name: string;
  readonly options: CallOptions;
  /** Empty for a tool that is called by itself. */
  readonly toolset: ToolsetOptions;
  /** The hand-written tool's call that makes this one. */
  readonly parent: Call | undefined;
  /** The call in whose place this one is made. */
  readonly fallbackFor: Call | undefined;
  readonly isWorkflow: boolean;
  readonly deadline: Deadline;
  readonly context: Context;
  /** Who it is for. Its audit record and its cache entry are theirs. */
  readonly caller: string | undefined;
  // Other calls read these four while this one is under way, so they cannot be returned. Each has one writer.
  /** Set by pipeline/call-tool.ts, before anything else. */
  traceHeaders: Record<string, string> | undefined;
  /** Set by pipeline/execute.ts, once the arguments are valid. */
  input: Input | undefined;
  /** Set by pipeline/execute.ts. */
  guardResult: GuardResult | undefined;
  /** Set by operation/merge.ts: it has got no further than its read. */
  onlyRead = false;
  #counts: Map<string, number> | undefined;

  constructor(
    name: string,
    tool: CalledTool | undefined,
    options: CallOptions,
    scope: {
      options: ToolsetOptions;
      context?: Context | undefined;
      grant?: { context: Context; caller: string | undefined } | undefined;
      parent?: Call | undefined;
    },
    fallbackFor?: Call,
  ) {
    this.name = name;
    this.options = options;
    this.toolset = scope.options;
    this.parent = scope.parent;
    this.fallbackFor = fallbackFor;
    this.caller = scope.grant?.caller ?? (scope.parent ?? options).caller;
    this.isWorkflow = tool?.isWorkflow ?? false;
    const context = scope.context ?? scope.grant?.context ?? options.context ?? {};
    this.context = tool?.rereadsContext?.(scope.options) ? Object.freeze({ ...context }) : context;
    this.deadline = new Deadline(tool?.descriptor.timeout ?? 1000, options.signal);
  }

  get elapsedMs(): number {
    return performance.now() - this.#startedAt;
  }

  get inspector(): Inspector | undefined {
    return (this.options as { [INSPECTOR]?: Inspector })[INSPECTOR];
  }

  get passedGuards(): boolean {
    return this.guardResult !== undefined && !this.guardResult.refusal;
  }

  /** The calls that this one is a step of, from the nearest to the outermost. */
  get enclosing(): Call[] {
    return this.parent ? [this.parent, ...this.parent.enclosing] : [];
  }

  /** Counts one more of a request within this call, and gives how many there now are. */
  count(request: string): number {
    this.#counts ??= new Map();
    const count = (this.#counts.get(request) ?? 0) + 1;
    this.#counts.set(request, count);
    return count;
  }

  emit(detail: ToolEventDetail): void {
    const { onEvent } = this.toolset;
    if (onEvent) quietly(() => onEvent({ ...detail, tool: this.name, id: this.id, callId: this.options.callId }));
  }

  /** Hands the host an error that neither the model nor an event may see. */
  report(error: unknown): void {
    const { onError } = this.toolset;
    if (onError) quietly(() => onError(error, { tool: this.name }));
  }

  /** Waits for the host's own code, within the deadline. What that throws is reported, and `failure` takes its place. */
  async askHost<T>(ask: () => T, failure: () => CallFailure): Promise<Awaited<T>> {
    this.deadline.check();
    try {
      return await this.deadline.race(ask());
    } catch (error) {
      this.deadline.check();
      this.report(error);
      throw failure();
    }
  }

  /** Waits with the clock stopped, for this call and those that it is part of. */
  untimed<T>(wait: () => Promise<T>): Promise<T> {
    const { parent } = this;
    return this.deadline.stoppedFor(parent ? () => parent.untimed(wait) : wait);
  }
}

/** A listener's failure, thrown or rejected, is not the call's. */
export function quietly(listen: () => unknown): void {
  try {
    const returned = listen();
    if (returned instanceof Promise) returned.catch(() => {});
  } catch {}
}
