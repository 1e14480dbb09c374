// Approval by the client's user. A server asks by ending the request with a question, and the client sends the call
// again with the answer. That must never repeat what the first request did.
import { type InputRequiredResult, inputRequired, inputResponse } from "@modelcontextprotocol/server";
import { sha256 } from "#platform";
import { failedResult, outcomeUnknown } from "../../runtime/failure.js";
import type { ApprovalRequest, CallOptions, ToolResult } from "../../runtime/types.js";
import type { McpOptions } from "./types.js";

const FORM = {
  type: "object" as const,
  properties: { approve: { type: "boolean" as const, title: "Approve this call", default: false } },
  required: ["approve"],
};
const CANNOT_ASK = "This MCP client cannot ask its user for approval, so the call cannot be made from here.";
const CALL_KEY = "approve-";
const STEP_KEY = "step-";
const LONGEST_WAIT_MS = 10 * 60_000;
const MAX_WAITING = 1000;

/** In JavaScript, a misspelt "toolset" would leave approval to a client that the host does not trust. */
export function checkApprover({ approver = "client" }: McpOptions): void {
  if (approver !== "client" && approver !== "toolset") throw new TypeError('approver must be "client" or "toolset".');
}

/** One request of the client's. A call that asks takes several. */
interface ClientRequest {
  answers: Record<string, unknown> | undefined;
  /** The `requestState` of the question that it answers. */
  state: unknown;
  signal: AbortSignal;
  canAsk(): boolean;
  /** The tool calls no other, so nothing can ask once it has begun. */
  isSelfContained: boolean;
}

export type Start = (options: Pick<CallOptions, "approve" | "declined" | "signal">) => Promise<ToolResult>;
type Reply = ToolResult | InputRequiredResult;

interface Step {
  prompt: string;
  decide(approved: boolean): void;
}

/**
 * A call that has not begun is refused, and starts afresh with the answer, on any replica. A step of a hand-written
 * tool comes after work that may have written, so its call waits in this process and goes on from there.
 */
export class ClientApprovals {
  readonly #waiting = new Map<string, { call: AskingCall; step: Step; timer: ReturnType<typeof setTimeout> }>();

  call(request: ClientRequest, start: Start): Promise<Reply> {
    const { state, answers } = request;
    const key = isStepKey(state) ? state : answers && Object.keys(answers).find(isStepKey);
    return !key && request.isSelfContained ? startCall(request, start) : this.#callWithSteps(request, start, key);
  }

  async #callWithSteps(request: ClientRequest, start: Start, key: string | undefined): Promise<Reply> {
    const call = key ? this.#resume(key, isYes(request.answers, key)) : new AskingCall(request, start);
    if (!call) {
      return failedResult(outcomeUnknown("The tool had begun, and is no longer waiting here for this answer."), 0);
    }
    const next = await call.next(request.signal);
    return "step" in next ? this.#hold(call, next.step) : next.reply;
  }

  /** Cancels the calls that wait for an answer. */
  close(): void {
    for (const key of this.#waiting.keys()) this.#cancel(key);
  }

  #hold(call: AskingCall, step: Step): InputRequiredResult {
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= MAX_WAITING) this.#cancel(oldest);
    const key = STEP_KEY + crypto.randomUUID();
    this.#waiting.set(key, { call, step, timer: setTimeout(() => this.#cancel(key), LONGEST_WAIT_MS) });
    return question(key, step.prompt, key);
  }

  #resume(key: string, approved: boolean): AskingCall | undefined {
    const waiting = this.#waiting.get(key);
    this.#waiting.delete(key);
    clearTimeout(waiting?.timer);
    waiting?.step.decide(approved);
    return waiting?.call;
  }

  #cancel(key: string): void {
    this.#resume(key, false)?.cancel();
  }
}

/** Gives the call's result, or its own question. `askStep` asks about a step, while the call waits. */
async function startCall(
  { answers, signal, canAsk }: ClientRequest,
  start: Start,
  askStep?: (prompt: string) => Promise<boolean>,
): Promise<Reply> {
  let asked: InputRequiredResult | undefined;
  let couldNotAsk = false;

  const approve = ({ tool, input, prompt, partOf }: ApprovalRequest) => {
    // A digest of the call, so that an answer fits no other and any replica can check it. A signature would add
    // nothing: only the client knows what its user said.
    const key = CALL_KEY + sha256(JSON.stringify([tool, input]));
    if (partOf === undefined && isYes(answers, key)) return true;
    if (!canAsk()) couldNotAsk = true;
    else if (partOf === undefined) asked = question(key, prompt);
    else if (askStep) return askStep(prompt);
    return false;
  };

  const declined = answers && Object.keys(answers).some((key) => key.startsWith(CALL_KEY) && !isYes(answers, key));
  const result = await start({ approve, declined, signal });
  if (result.ok) return result;
  return asked ?? (couldNotAsk ? { ...result, text: `${result.text} ${CANNOT_ASK}` } : result);
}

/** A call that outlives the request that started it, for as long as its steps ask. */
class AskingCall {
  readonly #controller = new AbortController();
  readonly #steps: Step[] = [];
  readonly #reply: Promise<Reply>;
  #onStep = () => {};

  constructor(request: ClientRequest, start: Start) {
    if (request.signal.aborted) this.cancel();
    this.#reply = startCall({ ...request, signal: this.#controller.signal }, start, (prompt) => this.#ask(prompt));
  }

  readonly cancel = () => this.#controller.abort();

  /** The call's end, or the next step that asks. Until then, cancelling the request cancels the call. */
  async next(signal: AbortSignal): Promise<{ reply: Reply } | { step: Step }> {
    signal.addEventListener("abort", this.cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#onStep = () => {
          this.#onStep = () => {};
          resolve({ step: this.#steps.shift() as Step });
        };
        if (this.#steps.length > 0) this.#onStep();
        this.#reply.then((reply) => resolve({ reply }), reject);
      });
    } finally {
      signal.removeEventListener("abort", this.cancel);
    }
  }

  #ask(prompt: string): Promise<boolean> {
    return new Promise((decide) => {
      this.#steps.push({ prompt, decide });
      this.#onStep();
    });
  }
}

const isStepKey = (key: unknown): key is string => typeof key === "string" && key.startsWith(STEP_KEY);

function isYes(answers: ClientRequest["answers"], key: string): boolean {
  const answer = inputResponse(answers, key);
  return answer.kind === "elicit" && answer.action === "accept" && answer.content?.approve === true;
}

function question(key: string, message: string, requestState?: string): InputRequiredResult {
  const inputRequests = { [key]: inputRequired.elicit({ message, requestedSchema: FORM }) };
  return inputRequired({ inputRequests, ...(requestState && { requestState }) });
}
