import type { CallerOptions, Context } from "../types.js";

/** What the host grants one caller, in a run or outside one. It is given afresh each time, and never stored. */
export class Grant {
  readonly caller: string | undefined;
  readonly context: Context;
  readonly constraints: ReadonlyMap<string, object | undefined>;
  readonly #allowed: Set<string> | undefined;

  constructor(tools: ReadonlyMap<string, unknown>, options: CallerOptions, method: string) {
    const { caller, context, allow, constraints = {} } = options;
    // A misspelt name would leave its tool without the constraint that was meant for it.
    const unknown = [...(allow ?? []), ...Object.keys(constraints)].find((name) => !tools.has(name));
    if (unknown !== undefined) throw new Error(`${method} names ${unknown}, which is not in the toolset.`);
    if (caller !== undefined && typeof caller !== "string") throw new TypeError("caller must be a string.");
    this.caller = caller;
    this.context = Object.freeze({ ...context });
    this.constraints = new Map(Object.entries(constraints));
    this.#allowed = allow && new Set(allow);
  }

  get isNarrow(): boolean {
    return this.#allowed !== undefined;
  }

  allows(name: string): boolean {
    return this.#allowed?.has(name) ?? true;
  }
}
