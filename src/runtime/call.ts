// The state of one call, which every layer reads, and its way to the host's code.

import { Deadline } from "./deadline.js";
import type { CallFailure } from "./failure.js";
import type { Secrets } from "./secrets.js";
import type {
  AuditRecord,
  CallOptions,
  Context,
  GuardName,
  ToolEventDetail,
  ToolResult,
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
  /** Says that more rows exist, and how to get them. */
  more?: string | undefined;
  /** How many rows the model's own filters dropped. */
  unmatched?: number | undefined;
  /** From another tool's result, which a hand-written one has returned. */
  handedOn?: Pick<ToolSuccess, "display" | "attachment" | "fallback"> | undefined;
}

/** One call's work, fixed before any guard is asked about it. */
export interface Job {
  /**
   * Everything beyond the tool's definition that the answer depends on. It is hashed into the cache key.
   * Undefined where one caller cannot be told from another: the call is then neither cached nor shared.
   */
  identity(): string | undefined | Promise<string | undefined>;
  perform(): Promise<Answer>;
}

/** A call that a hand-written tool or a workflow makes. */
export interface Step {
  call: Call;
  isWrite: boolean;
  pending: Promise<ToolResult>;
  result?: ToolResult;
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
  readonly deadline: Deadline;
  context: Context;
  input: Input | undefined;
  secrets: Secrets | undefined;
  traceHeaders: Record<string, string> | undefined;
  /** The call in whose place this one is made. */
  fallbackFor: Call | undefined;
  /** The guard that refused it, if one has. */
  guard: GuardName | undefined;
  approval: AuditRecord["approval"];
  passedGuards = false;
  /** A `merge` that has got no further than its read. */
  onlyRead = false;
  /** Its steps in flight, and those that may have written. */
  steps: Set<Step> | undefined;
  /** For a workflow, the only tools that it may call. */
  uses: readonly object[] | undefined;
  takesSteps = true;
  cached = false;

  constructor(
    name: string,
    timeoutMs: number,
    options: CallOptions,
    scope: { options: ToolsetOptions; grant?: { context: Context } | undefined; parent?: Call | undefined },
  ) {
    this.name = name;
    this.options = options;
    this.toolset = scope.options;
    this.parent = scope.parent;
    this.context = scope.grant?.context ?? options.context ?? {};
    this.deadline = new Deadline(timeoutMs, options.signal);
  }

  get elapsedMs(): number {
    return performance.now() - this.#startedAt;
  }

  get isWorkflow(): boolean {
    return this.uses !== undefined;
  }

  /** The calls that this one is a step of, from the nearest to the outermost. */
  get enclosing(): Call[] {
    return this.parent ? [this.parent, ...this.parent.enclosing] : [];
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
  async untimed<T>(wait: () => Promise<T>): Promise<T> {
    this.deadline.pause();
    try {
      return await (this.parent ? this.parent.untimed(wait) : wait());
    } finally {
      this.deadline.resume();
    }
  }
}

/** A listener's failure, thrown or rejected, is not the call's. */
export function quietly(listen: () => unknown): void {
  try {
    const returned = listen();
    if (returned instanceof Promise) returned.catch(() => {});
  } catch {}
}
