// The requests of one call of a generated tool, and what each response comes to.

import type { Answer, Call, Input, ValidInput } from "../call.js";
import { ERROR_EVENT, type FieldPath, type Json, type OperationDescriptor } from "../descriptor.js";
import { clip, oneLine, quote } from "../escape.js";
import { CallFailure, outcomeUnknown, succeededUnread } from "../failure.js";
import type { Access } from "../http/access.js";
import type { HttpClient } from "../http/client.js";
import { kindOfStatus, waitSeconds } from "../http/status.js";
import { headerOf, type ResponseHeaders } from "../http/transport.js";
import { getOwn, isObject } from "../json.js";
import {
  formatPath,
  isAt,
  isSamePath,
  rowsAt,
  rowsPath,
  setAt,
  shownPath,
  sliceRows,
  startsWith,
  valuesAt,
} from "../paths.js";
import { type BuiltRequest, createRequestBuilder } from "../request/build.js";
import type { Placed } from "../request/place.js";
import { type Body, decodeJson, exactValue } from "../response/decode.js";
import { errorDetail } from "../response/detail.js";
import { driftEvents } from "../response/drift.js";
import {
  type ActiveFilter,
  type ActiveFilters,
  activeFilters,
  lacksField,
  matchingRows,
  withinBounds,
} from "../response/filter.js";
import { Judge, Unconfirmed } from "../response/judge.js";
import { type Pass, project, shapeOf } from "../response/project.js";
import { holdsSomething, judgesEachItem, type Refusal } from "../response/refusals.js";
import type { Secrets } from "../secrets.js";
import { type FailedResponse, partlyFailed, statusFailure } from "../text/failure.js";
import { createTextRenderer, NOT_FINISHED } from "../text/success.js";
import type { ErrorKind } from "../types.js";

const MAX_FIELD_CHARS = 200;

/** All that can be worked out once for a tool. */
export function compileOperation(tool: OperationDescriptor) {
  const shape = shapeOf(tool);
  const build = createRequestBuilder(tool.request, tool.inputRules);
  return { tool, build, shape, judge: new Judge(tool, shape), render: createTextRenderer(tool) };
}

export type CompiledOperation = ReturnType<typeof compileOperation>;

/** A successful response, as it came: for paging and `merge` to read, and nobody to show. */
export interface Page {
  status: number;
  headers: ResponseHeaders;
  body: Body;
  /** The part that is to be projected. */
  content: unknown;
}

interface FirstRows {
  path: FieldPath;
  limit: number;
}

/** The request is built at once, so that what the guards pass is what is sent. */
export class Exchange {
  readonly call: Call;
  readonly tool: OperationDescriptor;
  readonly built: BuiltRequest;
  readonly filters: ActiveFilters | undefined;
  readonly #compiled: CompiledOperation;
  readonly #http: HttpClient;
  readonly #wireInput: Input;
  /** A function until the host's provider has been asked. */
  #access: Access | (() => Promise<Access>);

  constructor(call: Call, compiled: CompiledOperation, http: HttpClient, { input, wireInput }: ValidInput) {
    const { tool } = compiled;
    this.call = call;
    this.tool = tool;
    this.#compiled = compiled;
    this.#http = http;
    this.#wireInput = wireInput;
    this.built = compiled.build(wireInput, call.context);
    this.filters = tool.where && activeFilters(tool, input, call.context);
    this.#access = http.credentials.provider(call, tool) ?? http.credentials.configured(call, tool);
  }

  async access(): Promise<Access> {
    if (typeof this.#access === "function") this.#access = await this.#access();
    return this.#access;
  }

  /** Undefined until the host's provider has answered. */
  get secrets(): Secrets | undefined {
    return typeof this.#access === "function" ? undefined : this.#access.secrets;
  }

  /** The request again, with other values in it. */
  rebuild(adjust: (placed: Placed) => Placed): BuiltRequest {
    return this.#compiled.build(this.#wireInput, this.call.context, adjust);
  }

  /** Sends a request of this tool, or of another operation under the same credentials. It throws unless that succeeds. */
  async send(built = this.built, { tool, judge } = this.#compiled): Promise<Page> {
    const access = typeof this.#access === "function" ? await this.access() : this.#access;
    const response = await this.#http.send(this.call, tool, built, access);
    const { status, headers, unreadable } = response;
    const contentType = headerOf(headers, "content-type");
    const asJson = () => decodeJson(response.body, contentType, tool.events);
    const detail = (isGuess = false, body = asJson()) => {
      const challenge = headerOf(headers, "www-authenticate");
      return errorDetail({ body, status, contentType, challenge, tool, isGuess }, access);
    };
    const failure = (kind: ErrorKind, more?: Partial<FailedResponse>) =>
      kind === "not_found" && this.isBounded
        ? this.#notFound()
        : statusFailure(tool, { kind, status, input: this.call.input, detail: detail(), ...more });
    if (status >= 300 && !tool.response?.redirects?.includes(status)) {
      const kind = kindOfStatus(status, tool.effect !== "read", headers);
      throw failure(kind, { retryAfterSeconds: waitSeconds(status, headers) });
    }

    let body: Body;
    let refusal: Refusal | undefined;
    const pageOf = (): Page => {
      // The host's filters compare values that may never be shown, and so never noticed as rounded.
      const content = judge.contentOf(status, body, tool.where ? exactValue(body) : body.value);
      return { status, headers, body, content };
    };
    try {
      const isJudged = tool.okWhen || tool.failWhen || tool.statusFields;
      if (unreadable && status < 300 && (tool.output !== "none" || isJudged)) {
        throw new Unconfirmed(isJudged ? "doubtful" : "unread", unreadable);
      }
      body = judge.decode(response.body, contentType);
      if (status < 300 && body.kind === "json") this.call.inspector?.body(body.source, body.isStream ?? false);
      if (status < 300)
        refusal = judge.checkBody(status, contentType, body, () => (body.kind === "text" ? asJson() : body));
      if (!refusal) return pageOf();
    } catch (error) {
      const isDoubtful = error instanceof Unconfirmed && error.verdict === "doubtful";
      throw this.#unconfirmed(error, status, tool, isDoubtful ? detail(true) : "");
    }

    if (this.#isOutOfBounds(asJson())) throw this.#notFound();
    const { reason, field, mayBePartial, results } = refusal;
    const said = reason ? detail(false, { kind: "json", value: reason as Json, source: "" }) : detail();
    if (!mayBePartial || tool.effect === "read") {
      // The model may not be meant to see a merge's read, or a step's fields.
      const isForModel = tool === this.tool && !this.call.parent;
      throw failure("rejected", { detail: said || (field && isForModel ? this.#shownField(field) : "") });
    }
    const happened = partlyFailed(this.isBounded ? undefined : results);
    throw this.#withData(failure("outcome_unknown", { detail: said, happened }), pageOf);
  }

  /** A field of a refused answer, as a success would have shown it, such as `status: ABORT`. Empty if none would. */
  #shownField({ path, value }: NonNullable<Refusal["field"]>): string {
    const { unwrap = [], outputRules = [], where, text, printed = [] } = this.tool;
    const inside = path.slice(unwrap.length);
    const shown = shownPath(inside, outputRules);
    const rule = outputRules.find((each) => isAt(inside, each.path));
    const mayBeWithheld = where || rule?.maxChars || (text && !printed.some((each) => isSamePath(each, shown)));
    // A hook is written for the values of a success.
    if (mayBeWithheld || typeof rule?.convert === "function" || !startsWith(path, unwrap)) return "";
    const pass: Pass = { secrets: this.secrets as Secrets, drift: undefined, rounded: false };
    const [kept] = valuesAt(project(this.#compiled.shape, setAt({}, inside, value), pass), shown);
    return kept === undefined || isObject(kept) ? "" : clip(oneLine(`${formatPath(shown)}: ${kept}`), MAX_FIELD_CHARS);
  }

  /** A write that may have done a part of its work shows what it can of its answer, so that the rest alone is repeated. */
  #withData(failure: CallFailure, pageOf: () => Page): CallFailure {
    try {
      const page = pageOf();
      if (Array.isArray(page.content))
        page.content = page.content.filter((row) => getOwn(row, ERROR_EVENT) === undefined);
      const answer = { ...this.#answerOf(page), caveat: failure.message };
      return new CallFailure(failure.kind, this.#compiled.render(answer, this.call.input, []).text, failure.status);
    } catch {
      return failure;
    }
  }

  /** The answer that a page gives, from its first `limit` rows at `path`. */
  answerOf(page: Page, firstRows?: FirstRows): Answer {
    // Before the projection, which may mask the page in place.
    const [{ status }, isWrite] = [page, this.tool.effect !== "read"];
    const isMixed = (status === 207 || (status === 206 && isWrite)) && !judgesEachItem(this.tool, page.body);
    const answer = this.#answerOf(page, firstRows);
    if (!isMixed) return answer;
    const caveat = `The API reports on parts of the request, and some may have failed (HTTP ${status}).`;
    if (isWrite && !holdsSomething(answer.data)) throw outcomeUnknown(caveat, status);
    return { ...answer, caveat };
  }

  #answerOf(page: Page, firstRows?: FirstRows): Answer {
    const { call, tool } = this;
    const { status, headers, body } = page;
    const secrets = this.secrets as Secrets;
    const answer: Answer = { status, data: page.content };
    // With no record, nothing shows that a redirect's Location is inside the bounds.
    if (tool.outputHeaders && !(this.isBounded && page.content === null))
      answer.headers = shownHeaders(tool.outputHeaders, headers, secrets);
    if (body.kind === "binary" && page.content) answer.mediaType = secrets.mask(body.mediaType);
    if (page.content === null || page.content instanceof Uint8Array) return answer;

    try {
      const pass: Pass = { secrets, drift: call.toolset.onEvent && driftEvents(call), rounded: false };
      const dataOf = (content: unknown) =>
        this.#projected(firstRows ? sliceRows(content, firstRows.path, 0, firstRows.limit) : content, pass);
      answer.data = dataOf(page.content);
      pass.drift?.reportMissing();
      if (pass.rounded) answer.data = dataOf(this.#compiled.judge.contentOf(status, body, exactValue(body)));
      return this.filters?.chosen.length ? this.#filtered(answer, this.filters.chosen) : answer;
    } catch (error) {
      if (error instanceof CallFailure && error.kind === "not_found") throw error;
      throw this.#unconfirmed(error, status, tool, "");
    }
  }

  #projected(content: unknown, pass: Pass): unknown {
    const { shape } = this.#compiled;
    if (!this.filters) return project(shape, content, pass);
    const { bound, chosen } = this.filters;
    const gone = [...bound, ...chosen].find((filter) => lacksField(content, filter));
    if (gone) throw new Unconfirmed("unread", `has no ${formatPath(gone.path)}, which this tool filters by`);
    const own = withinBounds(content, bound);
    if (own === undefined) throw this.#notFound();
    return project(shape, own, pass);
  }

  /** Whether the host filters what this call may see. */
  get isBounded(): boolean {
    return Boolean(this.filters?.bound.length);
  }

  /** One failure for a record that is missing and one that is filtered out, so that neither gives the other away. */
  #notFound(): CallFailure {
    return statusFailure(this.tool, { kind: "not_found", status: 404, input: this.call.input });
  }

  /** Whether a body that says no is a record that the filters would have dropped. */
  #isOutOfBounds(body: Body): boolean {
    const { bound = [] } = this.filters ?? {};
    const content = (this.tool.unwrap ?? []).reduce(getOwn, exactValue(body));
    return bound.some(({ path }) => valuesAt(content, path).length > 0) && withinBounds(content, bound) === undefined;
  }

  #filtered(answer: Answer, chosen: ActiveFilter[]): Answer {
    const data = chosen.reduce((kept, filter) => matchingRows(kept, filter, this.tool), answer.data);
    if (data === undefined) throw this.#notFound();
    const path = rowsPath(this.tool, answer.data);
    const count = (holder: unknown) => rowsAt(holder, path)?.length ?? 0;
    return { ...answer, data, unmatched: count(answer.data) - count(data) };
  }

  /** The failure for a 2xx that gives no answer. */
  #unconfirmed(error: unknown, status: number, { effect }: OperationDescriptor, detail: string): CallFailure {
    const isKnown = error instanceof Unconfirmed || error instanceof CallFailure;
    if (!isKnown) this.call.report(error);
    const isDoubtful = error instanceof Unconfirmed && error.verdict === "doubtful";
    const cause = isKnown ? error.message : "The API's response could not be read.";
    this.call.inspector?.unconfirmed(cause);
    const said = detail && ` The API said: ${quote(detail)}`;
    if (effect === "read") {
      if (status === 202) return new CallFailure("unavailable", `${NOT_FINISHED} Try again later.${said}`, status);
      return new CallFailure("bad_response", `${cause} Do not repeat the call unchanged.${said}`, status);
    }
    if (status === 202) {
      const message = `${NOT_FINISHED} Its answer could not be read. Check on it, and do not repeat it.${said}`;
      return new CallFailure(isDoubtful && detail ? "outcome_unknown" : "bad_response", message, status);
    }
    return isDoubtful ? outcomeUnknown(`${cause}${said}`, status) : succeededUnread(status);
  }
}

function shownHeaders(names: string[], received: ResponseHeaders, secrets: Secrets): Record<string, string> {
  const entries = names.flatMap((name) => {
    const value = headerOf(received, name.toLowerCase());
    return value === undefined ? [] : [[name, secrets.mask(value)]];
  });
  return Object.fromEntries(entries);
}
