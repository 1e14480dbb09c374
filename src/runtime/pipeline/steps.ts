// The steps of one call of a hand-written tool or a workflow: which calls they are, what has come of them, and what
// a failure must say about their writes.

import type { AsyncLocalStorage } from "node:async_hooks";
import { leaseOf } from "#platform";
import { identityOf } from "../cache/cache.js";
import type { Call, TextRecipes } from "../call.js";
import { CallFailure, denied, misconfigured, saysSucceeded } from "../failure.js";
import type { CallOptions, Context, ToolFailure, ToolResult } from "../types.js";
import type { CallScope, ToolCore } from "./scope.js";

/** What the tool's code is given, and can pass on. */
interface Given {
  context: Context;
  signal: AbortSignal;
}

/** By the signal and the context that they were given. Unlike async context, these cannot stray to another caller. */
const owners = new WeakMap<object, Steps>();

/** Made at first use: on older Node, it slows every promise of the process while it is on. */
let storage: AsyncLocalStorage<{ steps: Steps; lease: unknown } | undefined> | undefined;

function createStorage(): typeof storage {
  // An import would fail the bundles of platforms that lack the module. Some have the class as a global.
  const provider = globalThis.process?.getBuiltinModule?.("node:async_hooks") ?? globalThis;
  return "AsyncLocalStorage" in provider ? new provider.AsyncLocalStorage() : undefined;
}

/** The steps follow the work through its awaits and timers, where the platform can do that. */
function runWith<T>(steps: Steps | undefined, work: () => T): T {
  storage ??= createStorage();
  return storage ? storage.run(steps && { steps, lease: leaseOf?.(storage) }, work) : work();
}

const HOW_TO_PASS = "Pass it the signal of the call that it is for, or call it through a toolset.";

export class Steps {
  /** Those of its steps at any depth, in the order in which they began. */
  readonly writes: Write[] = [];
  readonly #call: Call;
  readonly #scope: CallScope;
  readonly #given: Given;
  /** For a workflow, the only tools that it may call. */
  readonly #uses: readonly ToolCore[] | undefined;
  readonly #running = new Map<Call, { isWrite: boolean; pending: Promise<ToolResult> }>();
  #recipes: TextRecipes | undefined = new Map();

  constructor(call: Call, scope: CallScope, context: Context, uses: readonly ToolCore[] | undefined) {
    this.#call = call;
    this.#scope = scope;
    this.#given = { context, signal: call.deadline.signal };
    this.#uses = uses;
    owners.set(context, this);
  }

  /** Those of the tool whose code is running, if the platform can tell. */
  static current(): Steps | undefined {
    return storage?.getStore()?.steps;
  }

  /** Those that a call with these options is one of. */
  static of(options: CallOptions | undefined): Steps | undefined {
    return ownerOf(options) ?? Steps.current();
  }

  /** Of the successes that the tool's code has been given. Undefined once it has ended. */
  get recipes(): TextRecipes | undefined {
    return this.#recipes;
  }

  run(code: (given: Given) => unknown): unknown {
    const { context, signal } = this.#given;
    owners.set(signal, this);
    return runWith(this, () => code({ context, signal }));
  }

  /** Where, and with what, a step is made. */
  place(tool: ToolCore, options: CallOptions): { scope: CallScope; core: ToolCore; options: CallOptions } {
    const core = this.#scope.standIn?.(tool) ?? tool;
    const isPassed = ownerOf(options) === this;
    const { context: own, signal } = this.#given;
    // A queue that this tool started may be doing another user's work, so async context lends no context.
    const { context = isPassed ? own : {} } = options;
    const scope: CallScope = {
      ...this.#scope,
      parent: this.#call,
      steps: this,
      recipes: this.#recipes,
      context: isPassed ? this.#scope.context : this.#scope.grant && Object.freeze({ ...context }),
      refusal: this.#refusalOf(core, isPassed, context),
    };
    // The host's guards get the step's context, and a call that they make with it is no step.
    const copy = context === own ? { ...own } : context;
    return { scope, core, options: { ...options, context: copy, signal: options.signal ?? (this.#uses && signal) } };
  }

  #refusalOf(core: ToolCore, isPassed: boolean, context: Context): CallFailure | undefined {
    const [step, tool] = [core.descriptor.name, this.#call.name];
    if (!this.#recipes && (this.#uses || !isPassed)) {
      if (!this.#uses) this.#call.report(new Error(`${step} was called after ${tool} had ended. ${HOW_TO_PASS}`));
      return new CallFailure("cancelled", `${tool} has ended, so this step was not made.`);
    }
    if (this.#uses?.includes(core) === false) {
      return denied(`${tool} may not call ${step}, which is not in its uses. Tell the user.`);
    }
    if (isPassed || !disagree(context, this.#call.context)) return undefined;
    this.#call.report(new Error(`${step} was called inside ${tool} with another context. ${HOW_TO_PASS}`));
    return misconfigured(`${step} was given another context than that of ${tool}`);
  }

  async track(call: Call, isWrite: boolean, pending: Promise<ToolResult>): Promise<ToolResult> {
    const write: Write = { call };
    if (isWrite && !call.isWorkflow) this.#addWrite(write);
    this.#running.set(call, { isWrite, pending });
    write.result = await pending;
    this.#running.delete(call);
    return write.result;
  }

  #addWrite(write: Write): void {
    this.writes.push(write);
    if (this.#scope.steps) this.#scope.steps.#addWrite(write);
  }

  /** A workflow's reads in flight are cancelled, and its writes awaited. Gives the first of those that failed. */
  async end(): Promise<ToolFailure | undefined> {
    this.#recipes = undefined;
    if (!this.#uses) return undefined;
    const writes = [];
    for (const [call, { isWrite, pending }] of this.#running) {
      if (isWrite) writes.push(pending);
      else call.deadline.cancel();
    }
    // They follow this call's signal, so they end with its deadline.
    return (await Promise.all(writes)).find((result) => !result.ok);
  }
}

/** What the work goes on to call is no step of the tool whose code is running. */
export const outsideSteps = <T>(work: () => T): T => runWith(undefined, work);

const ownerOf = (options: CallOptions | undefined) =>
  owners.get(options?.signal as object) ?? owners.get(options?.context as object);

/** Whether they give one key two values. */
function disagree(a: Context, b: Context): boolean {
  return Object.keys(a).some(
    (key) => Object.hasOwn(b, key) && a[key] !== b[key] && (identityOf(a[key]) ?? Number.NaN) !== identityOf(b[key]),
  );
}

/** A step that writes. It has no result while it is in flight. */
interface Write {
  call: Call;
  result?: ToolResult;
}

/** Bounded, since no limit cuts a notice, and a message may repeat an API's words. */
const NOTICE = /\n\[Before it failed, [^\n]{1,1000}\]$/;

/** Undefined where that is not known. */
function wasMade({ call, result }: Write): boolean | undefined {
  if (!call.passedGuards) return false;
  if (!result) return undefined;
  if (result.ok || call.onlyRead) return result.ok;
  const { kind } = result.error;
  if (kind === "bad_response" && saysSucceeded(result.error)) return true;
  return kind === "bad_response" || kind === "outcome_unknown" ? undefined : false;
}

function counted(writes: Write[]): string {
  const counts = new Map<string, number>();
  for (const { call } of writes) counts.set(call.name, (counts.get(call.name) ?? 0) + 1);
  return [...counts].map(([tool, count]) => (count > 1 ? `${tool} (${count} times)` : tool)).join(", ");
}

/** After a write, no failure invites a repeat. The notice covers any that a step's failure came with. */
export function withWrites(failure: CallFailure, all: Write[]): CallFailure {
  const possible = all.filter((write) => wasMade(write) !== false);
  // One that is made of other writes is told as those.
  const composed = new Set(possible.flatMap(({ call }) => call.enclosing));
  const writes = possible.filter(({ call }) => !composed.has(call));
  if (writes.length === 0) return failure;
  const made = counted(writes.filter(wasMade));
  const inDoubt = counted(writes.filter((write) => !wasMade(write)));
  const told = [made && `these writes were made: ${made}`, inDoubt && `these may have been made: ${inDoubt}`];
  const notice = `\n[Before it failed, ${told.filter(Boolean).join("; ")}. Do not simply repeat the call.]`;
  return new CallFailure(inDoubt ? "outcome_unknown" : failure.kind, failure.message, failure.status, notice);
}

/** A result's failure, with its notice apart from its cause again. */
export function failureFrom({ kind, message, status, retryable }: ToolFailure["error"]): CallFailure {
  const [notice = ""] = (!retryable && NOTICE.exec(message)) || [];
  return new CallFailure(kind, message.slice(0, message.length - notice.length), status, notice);
}
