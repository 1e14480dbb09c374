// Approval by the client's user. A server asks by ending the request with a question, and the client sends the call
// again with the answer. That must never repeat what the first request did.
import { type InputRequiredResult, inputRequired, inputResponse } from "@modelcontextprotocol/server";
import { sha256 } from "#platform";
import { failedResult, outcomeUnknown } from "../../runtime/failure.js";
import type { OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import type { ApprovalRequest, CallOptions, ToolResult } from "../../runtime/types.js";
import type { McpOptions } from "./types.js";

const FORM = {
  type: "object" as const,
  properties: { approve: { type: "boolean" as const, title: "Approve this call", default: false } },
  required: ["approve"],
};
const CANNOT_ASK = "This MCP client cannot ask its user for approval, so the call cannot be made from here.";
const NOT_OPEN =
  "The answer has been used before, or this server did not ask for it. An earlier request may have made the call.";
const NO_STORE = "The server could not reach the store that keeps its approvals.";
const CALL_KEY = "approve-";
const STEP_KEY = "step-";
const LONGEST_WAIT_MS = 10 * 60_000;
const MAX_WAITING = 1000;

/** One request of the client's. A call that asks takes several. */
interface ClientRequest {
  answers: Record<string, unknown> | undefined;
  /** The `requestState` of the question that it answers. */
  state: unknown;
  /** A digest of who sent it, in which run, and of the tool's name and arguments. An answer fits no other. */
  subject(): string;
  signal: AbortSignal;
  canAsk(): boolean;
  /** The tool calls no other, so nothing can ask once it has begun. */
  isSelfContained: boolean;
}

export type Start = (options: Pick<CallOptions, "approve" | "declined" | "signal">) => Promise<ToolResult>;
type Reply = ToolResult | InputRequiredResult;
type AskStep = (prompt: string) => Promise<boolean>;

interface Waiting {
  call: AskingCall;
  step: Step;
  subject: string;
  timer: ReturnType<typeof setTimeout>;
}

interface Step {
  prompt: string;
  decide(approved: boolean): void;
}

/**
 * A call that has not begun is refused, and starts afresh with the answer, wherever its key is known. A step of a
 * hand-written tool comes after work that may have written, so its call waits in this process and goes on from there.
 */
export class ClientApprovals {
  readonly #waiting = new Map<string, Waiting>();
  readonly #keys: OneTimeKeys;
  readonly #onError: McpOptions["onError"];

  constructor(keys: OneTimeKeys, { approver = "client", onError }: McpOptions) {
    // In JavaScript, a misspelt "toolset" would leave approval to a client that the host does not trust.
    if (approver !== "client" && approver !== "toolset") throw new TypeError('approver must be "client" or "toolset".');
    this.#keys = keys;
    this.#onError = onError;
  }

  call(request: ClientRequest, start: Start): Promise<Reply> {
    const { state, answers } = request;
    const key = isStepKey(state) ? state : answers && Object.keys(answers).find(isStepKey);
    if (key) return this.#answerStep(request, key);
    if (request.isSelfContained) return this.#start(request, start);
    const call = new AskingCall(request.signal, (signal, askStep) =>
      this.#start({ ...request, signal }, start, askStep),
    );
    return this.#follow(call, request);
  }

  async #answerStep(request: ClientRequest, key: string): Promise<Reply> {
    const waiting = this.#waiting.get(key);
    if (waiting?.subject !== request.subject()) {
      return failedResult(outcomeUnknown("The tool had begun, and is no longer waiting here for this answer."), 0);
    }
    // A retry that brings no answer is not a no.
    if (inputResponse(request.answers, key).kind === "missing") return question(key, waiting.step.prompt, key);
    this.#resume(key, isYes(request.answers, key));
    return this.#follow(waiting.call, request);
  }

  async #follow(call: AskingCall, request: ClientRequest): Promise<Reply> {
    const next = await call.next(request.signal);
    return "step" in next ? this.#hold(call, next.step, request.subject()) : next.reply;
  }

  /** Gives the call's result, or its own question. `askStep` asks about a step, while the call waits. */
  async #start(request: ClientRequest, start: Start, askStep?: AskStep): Promise<Reply> {
    const { answers = {}, signal, canAsk, subject } = request;
    const answered = Object.keys(answers).filter((key) => key.startsWith(CALL_KEY));
    // It is spent as it arrives, so that it makes one call even if that call no longer asks.
    const own = answered.find((key) => key.startsWith(CALL_KEY + subject()));
    let fault = own && (await this.#spend(own));
    let asked: InputRequiredResult | undefined;

    const approve = async ({ tool, input, prompt, partOf }: ApprovalRequest) => {
      // The same arguments can give another input, where a default is computed.
      const stem = `${CALL_KEY}${subject()}-${sha256(JSON.stringify([tool, input])).slice(0, 32)}-`;
      if (partOf === undefined && own?.startsWith(stem)) return true;
      if (!canAsk()) fault = CANNOT_ASK;
      else if (partOf !== undefined) return askStep?.(prompt) ?? false;
      else {
        const key = stem + crypto.randomUUID();
        fault = await this.#keys.issue(key).then(() => undefined, this.#storeFailed);
        if (!fault) asked = question(key, prompt);
      }
      return false;
    };

    const declined = Boolean(fault) || answered.some((key) => !isYes(answers, key));
    const result = await start({ approve, declined, signal });
    if (result.ok) return result;
    return asked ?? (fault ? { ...result, text: `${result.text} ${fault}` } : result);
  }

  /** Gives what is wrong with the key, if anything is. */
  #spend(key: string): Promise<string | undefined> {
    const verdict = this.#keys.spend(key);
    return verdict.then(({ isIssued, isFirst }) => (isIssued && isFirst ? undefined : NOT_OPEN), this.#storeFailed);
  }

  readonly #storeFailed = (error: Error) => {
    this.#onError?.(error);
    return NO_STORE;
  };

  /** Cancels the calls that wait for an answer. */
  close(): void {
    for (const key of this.#waiting.keys()) this.#cancel(key);
  }

  #hold(call: AskingCall, step: Step, subject: string): InputRequiredResult {
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= MAX_WAITING) this.#cancel(oldest);
    const key = STEP_KEY + crypto.randomUUID();
    this.#waiting.set(key, { call, step, subject, timer: setTimeout(() => this.#cancel(key), LONGEST_WAIT_MS) });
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

/** A call that outlives the request that started it, for as long as its steps ask. */
class AskingCall {
  readonly #controller = new AbortController();
  readonly #steps: Step[] = [];
  readonly #reply: Promise<Reply>;
  #onStep = () => {};

  constructor(signal: AbortSignal, start: (signal: AbortSignal, askStep: AskStep) => Promise<Reply>) {
    if (signal.aborted) this.cancel();
    this.#reply = start(this.#controller.signal, (prompt) => this.#ask(prompt));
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
