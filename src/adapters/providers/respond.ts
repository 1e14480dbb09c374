// What the provider adapters share: running the calls of one model turn.
import { denied, failedResult } from "../../runtime/failure.js";
import type { AnyTool, CallOptions, DataOf, ToolResult } from "../../runtime/types.js";
import { type DefinedTools, isPlainRead } from "../definitions.js";
import type { Misfit } from "../dialects/index.js";

export type RespondOptions = Pick<CallOptions, "context" | "signal" | "approve">;

interface ModelCall {
  id: string | undefined;
  name: string;
  args: unknown;
  /** The provider marks this one call as not finished. */
  unfinished?: boolean;
}

/**
 * Why a turn ended. `cut-off`: at a token limit, so its last call may lack arguments and the model may try again.
 * `other`: any reason that does not ask for calls, such as a refusal or a filter.
 */
type Stop = "calls" | "cut-off" | "other";

/** A turn that the host built itself may have no reason at all. Null is a stream that has not ended. */
export function stopOf(reason: string | null | undefined, known: { calls: string[]; cutOff: string[] }): Stop {
  if (reason === undefined || known.calls.includes(reason ?? "")) return "calls";
  return known.cutOff.includes(reason ?? "") ? "cut-off" : "other";
}

/** Narrow on `tool` to get that tool's data. It is undefined where the model named none of ours. */
export type CallResult<T extends AnyTool = AnyTool> = { callId: string | undefined } & (
  | (T extends AnyTool ? { tool: T["name"]; result: ToolResult<DataOf<T>> } : never)
  | { tool: undefined; result: ToolResult<never> }
);

export interface Provider<T extends AnyTool, Tools, Turn, Message> {
  /** For the request. */
  tools: Tools;
  /** Tools that stay `portable` under `onMisfit: "portable"`. */
  misfits: readonly Misfit[];
  /** Runs a model turn's tool calls. Append `messages` to the conversation; there are none if it ends here. */
  respond(turn: Turn, options?: RespondOptions): Promise<{ messages: Message[]; results: CallResult<T>[] }>;
}

type Answered<Call> = Call & { result: ToolResult };

interface ProviderFormat<Tools, Turn, Call, Message> {
  tools: Tools;
  limit?: { tools: number; provider: string };
  callsIn(turn: Turn): Call[];
  stop(turn: Turn): Stop;
  /** Given at least one call. */
  messagesFor(calls: Answered<Call>[]): Message[];
}

export function provider<T extends AnyTool, Tools, Turn, Call extends ModelCall, Message>(
  { caller, definitions }: DefinedTools,
  { tools, limit, callsIn, stop, messagesFor }: ProviderFormat<Tools, Turn, Call, Message>,
): Provider<T, Tools, Turn, Message> {
  if (limit && definitions.length > limit.tools) {
    throw new RangeError(
      `${limit.provider} takes at most ${limit.tools} tools, and this toolset has ${definitions.length}. ` +
        "Pass a run that allows fewer, or let the model search them.",
    );
  }
  const names = new Set(definitions.map((tool) => tool.name));
  const plainReads = new Set(caller.tools.filter(isPlainRead).map((tool) => tool.name));

  async function respond(turn: Turn, { context, signal, approve }: RespondOptions = {}) {
    const pending: Promise<Answered<Call>>[] = [];
    const stopped = stop(turn);
    for (const call of callsIn(turn)) {
      if (stopped !== "calls" || call.unfinished) {
        pending.push(Promise.resolve({ ...call, result: notMade(stopped) }));
        continue;
      }
      // Plain reads run side by side. Every other call keeps its place in the model's order.
      const waits = !plainReads.has(call.name);
      if (waits) await Promise.all(pending);
      const options = { ...(context && { context }), signal, approve, callId: call.id };
      pending.push(caller.call(call.name, call.args, options).then((result) => ({ ...call, result })));
      if (waits) await Promise.all(pending);
    }
    const answered = await Promise.all(pending);
    const results = answered.map(({ id, name, result }) => ({
      callId: id,
      tool: names.has(name) ? name : undefined,
      result,
    }));
    const goesOn = answered.length > 0 && stopped !== "other";
    return { messages: goesOn ? messagesFor(answered) : [], results: results as CallResult<T>[] };
  }

  return { tools, misfits: caller.misfits, respond };
}

function notMade(stop: Stop): ToolResult {
  const reason =
    stop === "other"
      ? "the provider ended the turn without asking for its calls."
      : "your turn was cut off before it was complete. Call again, with fewer or shorter calls.";
  return failedResult(denied(`The call was not made: ${reason}`), 0);
}
