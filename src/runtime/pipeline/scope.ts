// What the pipeline needs of a tool, and of the place where it is called.

import { Cache } from "../cache/cache.js";
import type { Call, CalledTool, Job, TextRecipes, ValidInput } from "../call.js";
import type { CallFailure } from "../failure.js";
import type { WaitForPerson } from "../guards/approval.js";
import type { Grant } from "../guards/grant.js";
import { type RunState, Runs } from "../guards/run.js";
import { needsRun } from "../guards/table.js";
import type { GuardReads } from "../guards/target.js";
import { HttpClient } from "../http/client.js";
import type { Transport } from "../http/transport.js";
import { reachable } from "../maps.js";
import type { Secrets } from "../secrets.js";
import type { TextRenderer } from "../text/success.js";
import type { Context, ToolsetOptions } from "../types.js";
import type { Recorder } from "./recorder.js";
import type { Steps } from "./steps.js";

/** A tool as the pipeline sees it, generated or hand-written. */
export interface ToolCore extends CalledTool {
  /** The tools that a workflow or a hand-written tool says that it calls, and those that its guards read with. */
  readonly steps?: readonly ToolCore[] | undefined;
  /** By name, the tools that it has called so far, whether it said so or not. */
  readonly called?: ReadonlyMap<string, ToolCore>;
  openReads?: ((call: Call, scope: CallScope) => GuardReads) | undefined;
  validate(args: unknown): ValidInput;
  prepare(call: Call, valid: ValidInput, scope: CallScope): Job;
  render: TextRenderer;
  /** The environment variables that its settings name. */
  variables?(): string[];
  /** For a call that failed before it resolved its credentials. */
  secretsOf?(call: Call, scope: CallScope): Secrets | undefined;
}

/** Where a call is made: in a toolset, and perhaps for one caller, in a run and inside another call. */
export interface CallScope {
  readonly options: ToolsetOptions;
  /** With the internal ones, and those that are only steps of others. */
  readonly tools: ReadonlyMap<string, ToolCore>;
  /** Those that a model may be given. */
  readonly visible: ReadonlyMap<string, ToolCore>;
  readonly http: HttpClient;
  readonly cache: Pick<Cache, "read" | "write">;
  readonly runs: Runs;
  readonly activity: Activity;
  /** With `onRecord`. */
  readonly recorder?: Recorder | undefined;
  readonly grant?: Grant | undefined;
  readonly run?: RunState | undefined;
  readonly parent?: Call | undefined;
  /** The `called` of the parent's tool. */
  readonly called?: Map<string, ToolCore>;
  /** The parent's, of which this call is one. */
  readonly steps?: Steps | undefined;
  /** A guard of the parent makes it. So it is never cached, has no fallback, and teaches the run nothing. */
  readonly forGuard?: boolean | undefined;
  /** Why the parent may not make this call. */
  readonly refusal?: CallFailure | undefined;
  /** In a replay, when the call was made. */
  readonly now?: number | undefined;
  /** In place of the grant's. */
  readonly context?: Context | undefined;
  /** Those of the hand-written tool that gets the result, and may return it. */
  readonly recipes?: TextRecipes | undefined;
  /** For `toolmint/testing`: the tool to call in place of one that hand-written code has imported. */
  readonly standIn?: (core: ToolCore) => ToolCore;
}

export function createScope(transport: Transport, given: Map<string, ToolCore>, options: ToolsetOptions): CallScope {
  const cores = withSteps(given.values());
  const descriptors = cores.map(({ descriptor }) => descriptor);
  return {
    options,
    tools: new Map([...cores.map((core) => [core.descriptor.name, core] as const), ...given]),
    visible: new Map([...given].filter(([, { descriptor }]) => !descriptor.internal)),
    http: new HttpClient(transport, descriptors),
    cache: new Cache(),
    runs: new Runs(descriptors, options),
    activity: new Activity(),
  };
}

/** These tools, and their steps at any depth. */
export const withSteps = (cores: Iterable<ToolCore>) => reachable(cores, ({ steps = [] }) => steps);

/** One whose step would be denied outside a run is denied there before it has done anything. */
export const coreNeedsRun = ({ descriptor, steps }: ToolCore): boolean =>
  needsRun(descriptor) || (steps?.some(coreNeedsRun) ?? false);

export const readsOf = ({ openReads }: ToolCore, scope: CallScope) =>
  openReads && ((call: Call) => openReads(call, scope));

/** A tool outside a caller's `allow` looks like one that does not exist. Other tools may still call it. */
export function isAllowed({ grant, parent, visible }: CallScope, name: string): boolean {
  return !grant || parent !== undefined || !visible.has(name) || grant.allows(name);
}

/** Counts a toolset's unfinished calls and audit records, so that it can close without leaving anything half done. */
class Activity {
  isClosing = false;
  isClosed = false;
  #count = 0;
  #onIdle: (() => void) | undefined;
  #closed: Promise<void> | undefined;
  readonly #waiting = new Set<Call>();

  begin(): void {
    this.#count++;
  }

  end(): void {
    if (--this.#count === 0) this.#onIdle?.();
  }

  /** A person may never answer, and nothing has been sent, so closing cancels such a wait. */
  readonly waitForPerson: WaitForPerson = async (call, wait) => {
    this.#waiting.add(call);
    if (this.isClosing) call.deadline.cancel();
    try {
      return await call.untimed(wait);
    } finally {
      this.#waiting.delete(call);
    }
  };

  /** Resolves when they have all ended. */
  close(): Promise<void> {
    this.isClosing = true;
    for (const call of this.#waiting) call.deadline.cancel();
    this.#closed ??= new Promise((resolve) => {
      this.#onIdle = () => {
        this.isClosed = true;
        resolve();
      };
      if (this.#count === 0) this.#onIdle();
    });
    return this.#closed;
  }
}
