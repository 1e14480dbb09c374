// The requests of one call of a generated tool, and what each response comes to.

import type { Answer, Call, Input } from "../call.js";
import type { FieldCondition, OperationDescriptor, Scalar } from "../descriptor.js";
import { CallFailure, succeededUnread } from "../failure.js";
import type { Access } from "../http/access.js";
import type { HttpClient } from "../http/client.js";
import { kindOfStatus, retryAfterSeconds } from "../http/status.js";
import { type HttpResponse, headerOf, type ResponseHeaders } from "../http/transport.js";
import type { BuiltRequest, RequestBuilder } from "../request/build.js";
import type { Override } from "../request/place.js";
import { type Body, bodyValuesAt, decodeByType, decodeJson } from "../response/decode.js";
import { errorDetail } from "../response/detail.js";
import { watchDrift } from "../response/drift.js";
import type { createProjector } from "../response/project.js";
import type { Secrets } from "../secrets.js";
import { statusFailure } from "../text/failure.js";

/** All that can be worked out once for a tool. */
export interface CompiledOperation {
  build: RequestBuilder;
  project: ReturnType<typeof createProjector>;
}

/** One response. `body` and `headers` are as they came, for paging to read and nobody to show. */
export interface Page {
  answer: Answer;
  body: Body;
  headers: ResponseHeaders;
}

/** The request is built at once, so that what the guards pass is what is sent. */
export class OperationRequest {
  readonly call: Call;
  readonly tool: OperationDescriptor;
  readonly #compiled: CompiledOperation;
  readonly #http: HttpClient;
  readonly #wireInput: Input;
  readonly #built: BuiltRequest;
  /** A function until the host's provider has been asked. */
  #access: Access | (() => Promise<Access>);

  constructor(call: Call, tool: OperationDescriptor, compiled: CompiledOperation, http: HttpClient, wireInput: Input) {
    this.call = call;
    this.tool = tool;
    this.#compiled = compiled;
    this.#http = http;
    this.#wireInput = wireInput;
    const provider = http.credentials.provider(call, tool);
    // These read the context again later, by when the host may have reused the object for another user.
    if (provider || tool.paginate) call.context = Object.freeze({ ...call.context });
    this.#built = compiled.build(wireInput, call.context);
    this.#access = provider ?? this.#use(http.credentials.configured(call, tool));
  }

  async identity(): Promise<string> {
    const access = typeof this.#access === "function" ? this.#use(await this.#access()) : this.#access;
    return JSON.stringify([access, this.#built]);
  }

  async fetchPage(overrides?: Override[]): Promise<Page> {
    const { call, tool } = this;
    const access = typeof this.#access === "function" ? this.#use(await this.#access()) : this.#access;
    const built = overrides ? this.#compiled.build(this.#wireInput, call.context, overrides) : this.#built;
    const response = await this.#http.send(call, tool, built, access);
    if (response.status >= 300) throw this.#failure(response, access);
    try {
      return this.#read(response, access);
    } catch (error) {
      if (!(error instanceof CallFailure)) call.report(error);
      else if (error.kind !== "bad_response") throw error;
      if (tool.effect !== "read") throw succeededUnread(response.status);
      const cause = error instanceof CallFailure ? error.message : "The API's response could not be read.";
      throw new CallFailure("bad_response", `${cause} Do not repeat the call unchanged.`, response.status);
    }
  }

  #use(access: Access): Access {
    this.#access = access;
    this.call.secrets = access.secrets;
    return access;
  }

  #read(response: HttpResponse, access: Access): Page {
    const { call, tool } = this;
    const { status, headers, unreadable } = response;
    const { secrets } = access;
    if (unreadable && (tool.output !== "none" || tool.failWhen)) throw new CallFailure("bad_response", unreadable);
    const contentType = headerOf(headers, "content-type");
    const body = (tool.output === "all" ? decodeByType : decodeJson)(response.body, contentType);
    if (tool.failWhen) {
      // A failure sent as JSON under another label is still a failure.
      const json = body.kind === "text" ? decodeJson(response.body, contentType) : body;
      const matches = ({ path, values }: FieldCondition) =>
        bodyValuesAt(json, path).some((value) => values.includes(value as Scalar));
      if (tool.failWhen.some(matches)) throw this.#failure(response, access);
    }
    const inspect = call.toolset.onEvent && watchDrift((drift) => call.emit({ type: "drift", ...drift }));
    const answer: Answer = { status, ...this.#compiled.project(body, secrets, inspect) };
    if (tool.outputHeaders) answer.headers = shownHeaders(tool.outputHeaders, headers, secrets);
    return { answer, body, headers };
  }

  #failure({ status, headers, body }: HttpResponse, { secrets, hostname }: Access): CallFailure {
    return statusFailure(this.tool, {
      kind: kindOfStatus(status, this.tool.effect !== "read"),
      status,
      input: this.call.input,
      detail: errorDetail(decodeJson(body, headerOf(headers, "content-type")), status, secrets, hostname),
      retryAfterSeconds: status >= 300 ? retryAfterSeconds(headers) : undefined,
    });
  }
}

function shownHeaders(names: string[], received: ResponseHeaders, secrets: Secrets): Record<string, string> {
  const entries = names.flatMap((name) => {
    const value = headerOf(received, name.toLowerCase());
    return value === undefined ? [] : [[name, secrets.mask(value)]];
  });
  return Object.fromEntries(entries);
}
