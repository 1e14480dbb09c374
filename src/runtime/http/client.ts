// One request of a call, from its first attempt to its last.

import type { Call } from "../call.js";
import type { OperationDescriptor, ToolSettings } from "../descriptor.js";
import { CallFailure, misconfigured, outcomeUnknown } from "../failure.js";
import type { BuiltRequest } from "../request/build.js";
import { type Access, headerValue, httpRequest } from "./access.js";
import { Credentials } from "./credentials.js";
import { OAuthTokens } from "./oauth.js";
import { withRetries } from "./retry.js";
import { kindOfStatus } from "./status.js";
import { codeOf, type Fault, type HttpResponse, isInvalidRequest, type Transport } from "./transport.js";

/** What the requests of one toolset share. */
export class HttpClient {
  readonly credentials: Credentials;
  readonly #transport: Transport;
  readonly #tokens: OAuthTokens;

  constructor(transport: Transport, tools: Iterable<Pick<ToolSettings, "api" | "auth">>) {
    this.credentials = new Credentials(tools);
    this.#transport = transport;
    this.#tokens = new OAuthTokens(transport);
  }

  /** Gives the API's response, whatever its status, or throws what kept one from coming. */
  async send(call: Call, tool: OperationDescriptor, built: BuiltRequest, access: Access): Promise<HttpResponse> {
    const dispatcher = call.toolset.apis?.[tool.api]?.dispatcher;
    const headers = callHeaders(call, tool);
    const sendOnce = () =>
      this.#transport.send(httpRequest(built, access, headers, tool.maxResponseBytes, dispatcher), call);
    const send = access.oauth ? this.#tokens.withToken(call, access.oauth, access, dispatcher, sendOnce) : sendOnce;

    // Once a write may have happened, a later attempt's failure cannot say that it did not.
    let inDoubt = false;
    try {
      const outcome = await withRetries(call, tool, send, (earlier) => {
        inDoubt ||= tool.effect !== "read" && mayHaveHappened(earlier);
        return inDoubt;
      });
      if ("fault" in outcome) throw faultFailure(call, tool, outcome);
      // A 3xx is a success if the spec declares it, and otherwise leaves the write in doubt by itself.
      if (!inDoubt || outcome.status < 400 || mayHaveHappened(outcome)) return outcome;
      throw new CallFailure(kindOfStatus(outcome.status, true, outcome.headers), "", outcome.status);
    } catch (error) {
      if (!inDoubt || !(error instanceof CallFailure) || error.kind === "outcome_unknown") throw error;
      throw outcomeUnknown(`The API did not confirm the request, and a retry failed (${error.kind}).`, error.status);
    }
  }

  close(): Promise<void> {
    return this.#transport.close();
  }
}

/** One idempotency key goes with all the attempts, which is what lets a write be retried. */
function callHeaders({ traceHeaders, options }: Call, { idempotencyKey }: OperationDescriptor) {
  if (!idempotencyKey) return traceHeaders;
  const key = headerValue(options.idempotencyKey || crypto.randomUUID(), "the idempotency key");
  return { ...traceHeaders, [idempotencyKey.toLowerCase()]: key };
}

const mayHaveHappened = (outcome: HttpResponse | Fault) =>
  "fault" in outcome ? outcome.sent : kindOfStatus(outcome.status, true, outcome.headers) === "outcome_unknown";

function faultFailure(call: Call, tool: OperationDescriptor, outcome: Fault): CallFailure {
  const { reason } = call.deadline;
  if (!reason) call.report(outcome.fault);
  if (tool.effect !== "read" && outcome.sent) {
    const stopped = reason?.kind === "timeout" ? "The call timed out" : "The call was cancelled";
    return outcomeUnknown(`${reason ? stopped : "The connection was lost"} after the request was sent.`);
  }
  if (reason) return reason;
  if (isInvalidRequest(outcome)) return misconfigured("its request has a method or header that cannot be sent");
  const code = codeOf(outcome.fault);
  const happened = outcome.sent ? "The connection to the API was lost" : "The API could not be reached";
  return new CallFailure("unavailable", `${happened}${code && ` (${code})`}. Try again later.`);
}
