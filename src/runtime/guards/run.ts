import type { Call, Input, ValidInput } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { denied } from "../failure.js";
import { deepFreeze } from "../json.js";
import type { CallRecord, Context, Run, RunOptions, ToolResult } from "../types.js";
import { checkConstraint } from "./constraints.js";
import { ShownValues } from "./shown.js";

/** One agent turn: what it may call, and what it has called. Its checks throw a `denied` failure. */
export class RunState {
  /** The run as the host sees it. */
  handle: Run | undefined;
  readonly context: Context;
  readonly calls: CallRecord[] = [];
  readonly #allowed: Set<string> | undefined;
  readonly #constraints: Map<string, object | undefined>;
  readonly #shown: ShownValues;
  readonly #succeeded = new Set<string>();
  readonly #counts = new Map<string, number>();

  constructor(tools: ToolDescriptor[], { context, allow, constraints = {} }: RunOptions) {
    const names = new Set(tools.map(({ name }) => name));
    // A misspelt name would leave its tool without the constraint that was meant for it.
    const unknown = [...(allow ?? []), ...Object.keys(constraints)].find((name) => !names.has(name));
    if (unknown !== undefined) throw new Error(`startRun names ${unknown}, which is not in the toolset.`);
    this.context = Object.freeze({ ...context });
    this.#allowed = allow && new Set(allow);
    this.#constraints = new Map(Object.entries(constraints));
    this.#shown = new ShownValues(tools);
  }

  allows(name: string): boolean {
    return this.#allowed?.has(name) ?? true;
  }

  checkHistory(tool: ToolDescriptor, input: Input): void {
    const missing = tool.requires?.filter((name) => !this.#succeeded.has(name));
    if (missing?.length) {
      throw denied(`${tool.name} needs a successful call of ${missing.join(" and ")} first. Make it, then try again.`);
    }
    this.#shown.check(tool, input);
    this.#checkCount(tool);
  }

  checkConstraints({ name }: ToolDescriptor, validated: ValidInput): Promise<void> | undefined {
    const schema = this.#constraints.get(name);
    return schema === undefined ? undefined : checkConstraint(schema, validated);
  }

  /** Checks `maxCalls` and counts the call in one step, which keeps it exact under parallel calls. */
  count(tool: ToolDescriptor): void {
    this.#counts.set(tool.name, this.#checkCount(tool) + 1);
  }

  record({ name, input }: Call, result: ToolResult): void {
    const { ok, durationMs } = result;
    this.calls.push(
      Object.freeze({
        tool: name,
        input: deepFreeze(input),
        ok,
        outcome: result.ok ? "ok" : result.error.kind,
        durationMs,
      }),
    );
    if (!result.ok) return;
    this.#succeeded.add(name);
    this.#shown.add(name, result.data);
  }

  #checkCount({ name, maxCalls = Number.POSITIVE_INFINITY }: ToolDescriptor): number {
    const made = this.#counts.get(name) ?? 0;
    if (made < maxCalls) return made;
    throw denied(
      `${name} has reached its limit of ${maxCalls} per run. Do not call it again; go on with what you have.`,
    );
  }

  checkUsed(names: readonly string[], mode: "all" | "any"): ReturnType<Run["checkUsed"]> {
    const missing = names.filter((name) => !this.#succeeded.has(name));
    if (missing.length === 0 || (mode === "any" && missing.length < names.length)) {
      return { ok: true, missing: [], text: "The required tools were used." };
    }
    const list = missing.join(mode === "any" ? " or " : " and ");
    return { ok: false, missing, text: `Before you answer, make a successful call of ${list}.` };
  }
}
