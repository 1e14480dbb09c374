// Follows pages until a tool has `max` rows, and says whether rows remain and how to get them.

import type { Answer } from "../call.js";
import type { FieldPath, OperationDescriptor, Pagination } from "../descriptor.js";
import { oneLine, quote } from "../escape.js";
import { CallFailure } from "../failure.js";
import { getOwn, isObject, writeJson } from "../json.js";
import { apiPath, apiRows, isAbout, mapAt, rowsAt, rowsPath, shownPath } from "../paths.js";
import { type Placed, placeAt } from "../request/place.js";
import type { Exchange, Page } from "./exchange.js";
import { joinPages } from "./join-pages.js";
import { isNumbered, nextPosition, type Position, startOf } from "./next-page.js";
import { flagsMore, pageLinks, rangeOf, sizeOf, totalOf } from "./page-signs.js";

/** Only an API that keeps sending empty pages gets this far. */
const MAX_EMPTY_PAGES = 20;
const UNREACHABLE = "More rows exist, but the API gave no way to reach them.";
const NARROW = "To see others, narrow the request.";
const mayExist = (because: string) => `More rows may exist: ${because}.`;
const NO_WAY_ON = mayExist("the API gave no way to ask for the next page");
const REFUSED = mayExist("the API refused the next page");
const REDIRECTED = mayExist("the API answered for the next page with a redirect or a 304");
const SAME_AGAIN = mayExist("the API sent the same rows again when asked for the next page");
/** The notices of paging that does not work as the whitelist says. */
const STUCK = [UNREACHABLE, NO_WAY_ON, REFUSED, REDIRECTED, SAME_AGAIN];

/** The answer of a tool that follows no pages. It says so if that is not all. */
export function onePage(exchange: Exchange, page: Page): Answer {
  // Before the projection, which may mask the page in place.
  const more = page.content === null ? undefined : restAfter(exchange, page);
  const answer = exchange.answerOf(page);
  if (more) answer.more = more;
  return answer;
}

function restAfter(exchange: Exchange, page: Page): string | undefined {
  const { tool, call } = exchange;
  const { pagingArguments = [], size } = tool.listing ?? {};
  const range = page.status === 206 ? rangeOf(page.headers) : undefined;
  if (page.status === 206 && !(range?.first === 0 && range.last + 1 >= range.total))
    return "This is only a part of the answer (HTTP 206).";
  const path = tool.effect === "read" && rowsIn(tool, page);
  const rows = path && rowsAt(page.content, path)?.length;
  if (!path || typeof rows !== "number") return undefined;

  // A record's headers say nothing of a list inside it.
  const isPage = !tool.rows || isAbout(tool, tool.rows);
  const [total, links] = isPage ? [totalOf(tool, page), pageLinks(tool, page)] : [];
  const isFirst = pagingArguments.every((arg) => getOwn(call.input, arg) === undefined);
  const hasMore =
    flagsMore(tool, page) ??
    (links?.size ? links.has("next") : undefined) ??
    (total !== undefined && (isFirst || total <= rows) ? total > rows : undefined);
  // A model that has chosen the size knows what a full page means.
  if (!(hasMore ?? (rows === size?.value && rows === sizeOf(exchange)))) return undefined;
  const how = pagingArguments.length > 0 ? "To see others, ask for the next page." : NARROW;
  return `More rows ${hasMore && !exchange.isBounded ? "" : "may "}exist than the API sent. ${how}`;
}

/** Where a page's rows are. It still has the API's names. */
function rowsIn(tool: OperationDescriptor, { content }: Page): FieldPath {
  if (tool.rows) return apiRows(tool) as FieldPath;
  const possibleRows = tool.listing?.possibleRows?.map((path) => apiPath(path, tool.outputRules));
  return rowsPath({ output: tool.output, listing: { ...tool.listing, possibleRows } }, content);
}

export async function paginate(exchange: Exchange, settings: Pagination): Promise<Answer> {
  let position = startOf(exchange, settings);
  let page = await exchange.send();
  if (page.status === 202 || page.status >= 300) return exchange.answerOf(page);
  const gathered = new GatheredRows(exchange, settings.max, rowsBefore(position, settings));
  const visited = new Set<string>();
  let emptyPages = 0;

  for (;;) {
    visited.add(keyOf(position));
    const isFirst = visited.size === 1;
    const { path, found, taken } = gathered.rowsOf(page);
    const isCut = taken < found.length;
    const inBody = [...(exchange.tool.unwrap ?? []), ...path];
    const { at, hasMore } = nextPosition(exchange, page, inBody, position, isCut ? taken : undefined);
    const isFlagged = flagsMore(exchange.tool, page);
    // Before the projection, which may mask the page in place.
    const fingerprint = found.length > 0 && JSON.stringify(found);
    const shown = gathered.add(page, taken);
    const { searched, remaining } = gathered;

    const these = exchange.filters ? `the ${searched} that were searched` : `these ${searched}`;
    if (isCut) {
      // A first page that is asked for again would be cut at the same row.
      const how = at ? advice(exchange, settings, at) : advice(exchange, settings, isFirst ? [] : position, shown);
      return gathered.answer(`More rows exist after ${these}, and the API's own next page would skip some. ${how}`);
    }
    if (hasMore === false) return gathered.answer();
    if (!at) return gathered.answer(hasMore ? UNREACHABLE : withoutPointer(exchange, page, gathered, isFirst));
    if (visited.has(keyOf(at))) {
      // A feed ends at an empty page that keeps its cursor, for the caller to come back to.
      const isEnd = found.length === 0 && keyOf(at) === keyOf(position) && !isFlagged;
      return gathered.answer(isEnd ? undefined : hasMore ? UNREACHABLE : NO_WAY_ON);
    }
    emptyPages = found.length === 0 ? emptyPages + 1 : 0;
    if (
      searched >= settings.max ||
      emptyPages >= MAX_EMPTY_PAGES ||
      visited.size === exchange.call.inspector?.maxPages
    ) {
      if (!hasMore && remaining === 0) return gathered.answer();
      return gathered.answer(
        `More rows ${hasMore ? "" : "may "}exist after ${these}. ${advice(exchange, settings, at)}`,
      );
    }

    const following = await fetchNext(exchange, settings, at, hasMore);
    if (following instanceof CallFailure) {
      const isPastEnd =
        gathered.isShort || following.status === 416 || (following.status === 404 && isNumbered(settings));
      return gathered.answer(gathered.noticeAtStop(REFUSED, isPastEnd));
    }
    if (following.status >= 300) return gathered.answer(gathered.noticeAtStop(REDIRECTED));
    // An API that ignores the parameter, or stays on its last page, sends the same rows again.
    if (fingerprint && fingerprint === JSON.stringify(rowsAt(following.content, path))) {
      return gathered.answer(hasMore ? UNREACHABLE : gathered.noticeAtStop(SAME_AGAIN, !isFirst));
    }
    [page, position] = [following, at];
  }
}

/** How many rows come before a position, where that can be known. */
function rowsBefore(start: Position, { style, first = 0 }: Pagination): number | undefined {
  if (style === "offset") return Number(start[0]) - first;
  return start.every((value) => value === undefined || (style === "page" && value === first)) ? 0 : undefined;
}

/** What to say of a page that points nowhere. On a first one, the pointer may be where nobody has looked. */
function withoutPointer(exchange: Exchange, page: Page, gathered: GatheredRows, isFirst: boolean): string | undefined {
  const { style, next } = exchange.tool.paginate as Pagination;
  if (next && "lastRow" in next) return gathered.noticeAtStop(NO_WAY_ON, gathered.isShort);
  if (!isFirst) return undefined;
  if (pageLinks(exchange.tool, page).has("next")) return UNREACHABLE;
  return gathered.noticeAtStop(NO_WAY_ON, style !== "link" || gathered.searched !== sizeOf(exchange));
}

const keyOf = (position: Position) =>
  JSON.stringify(position.map((value) => (typeof value === "object" ? writeJson(value) : value?.toString())));

/** Gives the failure if the API refuses a page that it has not said is there, as many do past the last. */
async function fetchNext(exchange: Exchange, { params }: Pagination, at: Position, hasMore: boolean | undefined) {
  // A parameter that a link leaves out is not sent: its cursor may stand for that filter.
  const move = (placed: Placed, { to }: Pagination["params"][number], index: number) =>
    at[index] === undefined ? (mapAt(placed, to, () => undefined) as Placed) : placeAt(placed, to, at[index]);
  try {
    const page = await exchange.send(exchange.rebuild((placed) => params.reduce(move, placed)));
    if (page.status === 202)
      throw new CallFailure("unavailable", "A later page is not ready yet. Try again later.", 202);
    return page;
  } catch (error) {
    if (!(error instanceof CallFailure)) throw error;
    const isRefused = error.kind === "not_found" || error.kind === "rejected";
    if (isRefused && !hasMore) return error;
    if (isRefused) exchange.call.inspector?.stuck("The API refused a page that it had said was there.");
    if (error.kind !== "invalid_input") throw error;
    const cause = "The API's next cursor cannot be sent back to it.";
    exchange.call.inspector?.stuck(cause);
    throw new CallFailure("bad_response", `${cause} Tell the user.`);
  }
}

/** A position is shown only through arguments that the model has. */
function advice(
  { call, isBounded, secrets, tool }: Exchange,
  { params, style }: Pagination,
  at: Position,
  repeated = 0,
): string {
  const moves = params.map(({ arg }, index) => ({ arg, value: at[index] })).filter(({ value }) => value !== undefined);
  // The API's cursor may name a row that the host's filter has dropped.
  const isWithheld = isBounded && (style === "cursor" || style === "link");
  // The lock names a cursor, and not the fields inside one.
  const hasFields = moves.some(({ value }) => [value].flat(2).some(isObject));
  if (isWithheld || hasFields || moves.length === 0 || moves.some(({ arg }) => !arg)) return NARROW;
  const written = moves.map(({ arg, value }) => `${arg}: ${positionText(value)}`);
  const dropped = params.filter(({ arg }, index) => arg && at[index] === undefined && getOwn(call.input, arg) != null);
  const without = dropped.map(({ arg }) => `, and no ${arg}`).join("");
  const skipped = skipAdvice(tool.window, call.input?.skip, repeated);
  return `To go on, call again with ${secrets?.mask(written.join(", "))}${without}${skipped}.`;
}

/** A long integer is quoted, since some frameworks would round it. */
const positionText = (value: unknown) =>
  typeof value === "string" || typeof value === "bigint" ? quote(String(value)) : oneLine(writeJson(value));

/** A window's `skip` counts from the start of each answer, so the present one must not be kept. */
function skipAdvice(hasWindow: boolean | undefined, skip: unknown, repeated: number): string {
  if (repeated > 0) return hasWindow ? `, skip: ${repeated}` : `, and skip its first ${repeated}`;
  return hasWindow && skip ? ", and no skip" : "";
}

class GatheredRows {
  /** Rows that have been looked at. Filters may have dropped some. */
  searched = 0;
  readonly #exchange: Exchange;
  readonly #max: number;
  readonly #pages: Answer[] = [];
  /** In the API's names. */
  #path: FieldPath = [];

  readonly #before: number | undefined;
  #total: number | undefined;
  /** The rows of each page. */
  readonly #sizes: number[] = [];

  constructor(exchange: Exchange, max: number, before: number | undefined) {
    this.#exchange = exchange;
    this.#max = max;
    this.#before = before;
  }

  /** The rows after these, by the API's total. It is negative if that total counts something else. */
  get remaining(): number | undefined {
    if (this.#total === undefined) return undefined;
    if (this.#before === undefined) return this.#total === this.searched ? 0 : undefined;
    return this.#total - this.#before - this.searched;
  }

  /** Whether the last page has fewer rows than the one before it, or than a first one was asked for. */
  get isShort(): boolean {
    return (this.#sizes.at(-1) ?? 0) < (this.#sizes.at(-2) ?? sizeOf(this.#exchange) ?? 0);
  }

  /** The notice where paging cannot go on. A total decides; without one, it is `doubt` unless the list `seemsWhole`. */
  noticeAtStop(doubt: string, seemsWhole = false): string | undefined {
    const { remaining = -1 } = this;
    if (remaining < 0) return seemsWhole ? undefined : doubt;
    return remaining > 0 ? UNREACHABLE : undefined;
  }

  /** A page's rows, where they are, and how many of them there is room for. */
  rowsOf(page: Page): { path: FieldPath; found: unknown[]; taken: number } {
    if (this.searched === 0) this.#path = rowsIn(this.#exchange.tool, page);
    const found = rowsAt(page.content, this.#path) ?? [];
    return { path: this.#path, found, taken: Math.min(found.length, this.#max - this.searched) };
  }

  /** Takes a page's first rows, and gives how many of them the model is shown. */
  add(page: Page, limit: number): number {
    this.#total = totalOf(this.#exchange.tool, page) ?? this.#total;
    this.#sizes.push(limit);
    const answer = this.#exchange.answerOf(page, { path: this.#path, limit });
    this.#pages.push(answer);
    this.searched += limit;
    return rowsAt(answer.data, this.#shownPath)?.length ?? 0;
  }

  /** `more` says that rows remain. */
  answer(more?: string): Answer {
    if (more && STUCK.includes(more)) this.#exchange.call.inspector?.stuck(more);
    const last = this.#pages.at(-1) as Answer;
    if (this.#pages.length === 1) return { ...last, more };
    const each = this.#pages.map(({ data }) => data);
    const unmatched = this.#pages.reduce((sum, page) => sum + (page.unmatched ?? 0), 0);
    const caveat = this.#pages.find((page) => page.caveat)?.caveat;
    return { ...last, data: joinPages(each, this.#shownPath, this.#exchange.tool.listing), more, unmatched, caveat };
  }

  get #shownPath(): FieldPath {
    return shownPath(this.#path, this.#exchange.tool.outputRules);
  }
}
