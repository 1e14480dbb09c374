// Follows pages until a tool has `max` rows, joins them into one answer, and says how to get the rest.

import type { Answer } from "../call.js";
import type { FieldPath, Pagination } from "../descriptor.js";
import { quote } from "../escape.js";
import { CallFailure } from "../failure.js";
import { headerOf } from "../http/transport.js";
import { getOwn } from "../json.js";
import { apiPath, apiRows, rowsAt, rowsPath, setAt, shownPath } from "../paths.js";
import { type Placed, placeAt } from "../request/place.js";
import type { Exchange, Page } from "./exchange.js";
import { nextPosition, type Position, startOf } from "./next-page.js";

/** Only an API that keeps sending empty pages gets this far. */
const MAX_EMPTY_PAGES = 20;
const UNREACHABLE = "More rows exist, but the API gave no way to reach them.";
const MAYBE_UNREACHABLE = "More rows may exist: the API sent the same rows again when asked for the next page.";

export async function paginate(exchange: Exchange, settings: Pagination): Promise<Answer> {
  let position = startOf(exchange, settings);
  let page = await exchange.send();
  if (page.status === 202) return exchange.answerOf(page);
  const gathered = new GatheredRows(exchange, settings.max);
  const paging = { ...settings, links: exchange.tool.listing };
  const visited = new Set<string>();
  let emptyPages = 0;

  for (;;) {
    visited.add(keyOf(position));
    const isFirst = visited.size === 1;
    const { path, found, taken } = gathered.rowsOf(page);
    const isCut = taken < found.length;
    const inBody = [...(exchange.tool.unwrap ?? []), ...path];
    const { at, certain } = nextPosition(paging, page, inBody, position, isCut ? taken : undefined);
    // Before the projection, which may mask the page in place.
    const fingerprint = found.length > 0 && JSON.stringify(found);
    const shown = gathered.add(page, taken);
    const { searched } = gathered;

    const these = exchange.filters ? `the ${searched} that were searched` : `these ${searched}`;
    if (isCut) {
      // A first page that is asked for again would be cut at the same row.
      const how = at ? advice(exchange, settings, at) : advice(exchange, settings, isFirst ? [] : position, shown);
      return gathered.answer(`More rows exist after ${these}, and the API's own next page would skip some. ${how}`);
    }
    if (!at || visited.has(keyOf(at))) return gathered.answer(certain ? UNREACHABLE : undefined);
    emptyPages = found.length === 0 ? emptyPages + 1 : 0;
    if (searched >= settings.max || emptyPages >= MAX_EMPTY_PAGES) {
      return gathered.answer(
        `More rows ${certain ? "" : "may "}exist after ${these}. ${advice(exchange, settings, at)}`,
      );
    }

    const following = await fetchNext(exchange, settings, at, certain);
    if (!following) return gathered.answer();
    // An API that ignores the parameter, or stays on its last page, sends the same rows again.
    if (fingerprint && fingerprint === JSON.stringify(rowsAt(following.content, path))) {
      if (certain) return gathered.answer(UNREACHABLE);
      return gathered.answer(isFirst ? afterOnlyPage(exchange, page, searched) : undefined);
    }
    [page, position] = [following, at];
  }
}

/** What to say when the API repeats its first page. */
function afterOnlyPage({ tool }: Exchange, { body, headers }: Page, rows: number): string | undefined {
  const stated = [tool.listing?.total?.reduce<unknown>(getOwn, body.value), headerOf(headers, "x-total-count")];
  const total = stated.map((value) => Number(value ?? Number.NaN)).find(Number.isInteger);
  if (total === undefined) return MAYBE_UNREACHABLE;
  return total > rows ? UNREACHABLE : undefined;
}

const keyOf = (position: Position) => JSON.stringify(position.map((value) => value?.toString()));

async function fetchNext(exchange: Exchange, { params, style }: Pagination, at: Position, certain: boolean) {
  const moved = (placed: Placed) =>
    params.reduce((all, { to }, index) => (at[index] === undefined ? all : placeAt(all, to, at[index])), placed);
  try {
    const page = await exchange.send(exchange.rebuild(moved));
    if (page.status === 202)
      throw new CallFailure("unavailable", "A later page is not ready yet. Try again later.", 202);
    return page;
  } catch (error) {
    if (!(error instanceof CallFailure)) throw error;
    // Some APIs answer 404 for the page after the last.
    if (error.kind === "not_found" && style === "page" && !certain) return undefined;
    if (error.kind !== "invalid_input") throw error;
    throw new CallFailure("bad_response", "The API's next cursor cannot be sent back to it. Tell the user.");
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
  if (isWithheld || moves.length === 0 || moves.some(({ arg }) => !arg)) return "To see others, narrow the request.";
  const written = moves.map(({ arg, value }) => `${arg}: ${typeof value === "string" ? quote(value) : value}`);
  const skipped = skipAdvice(tool.window, call.input?.skip, repeated);
  return `To go on, call again with ${secrets?.mask(written.join(", "))}${skipped}.`;
}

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

  constructor(exchange: Exchange, max: number) {
    this.#exchange = exchange;
    this.#max = max;
  }

  /** A page's rows, where they are, and how many of them there is room for. */
  rowsOf({ content }: Page): { path: FieldPath; found: unknown[]; taken: number } {
    const { tool } = this.#exchange;
    // The page still has the API's names.
    const possibleRows = tool.listing?.possibleRows?.map((path) => apiPath(path, tool.outputRules));
    const listing = { ...tool.listing, possibleRows };
    if (this.searched === 0) this.#path = apiRows(tool) ?? rowsPath({ output: tool.output, listing }, content);
    const found = rowsAt(content, this.#path) ?? [];
    return { path: this.#path, found, taken: Math.min(found.length, this.#max - this.searched) };
  }

  /** Takes a page's first rows, and gives how many of them the model is shown. */
  add(page: Page, limit: number): number {
    const answer = this.#exchange.answerOf(page, { path: this.#path, limit });
    this.#pages.push(answer);
    this.searched += limit;
    return rowsAt(answer.data, this.#shownPath)?.length ?? 0;
  }

  /** `more` says that rows remain. */
  answer(more?: string): Answer {
    const last = this.#pages.at(-1) as Answer;
    if (this.#pages.length === 1) return { ...last, more };
    const path = this.#shownPath;
    const each = this.#pages.map(({ data }) => data);
    const totals = this.#exchange.tool.listing?.shownTotals ?? [];
    const around = each.reduce((earlier, data) => withTotals(data ?? earlier, earlier, totals));
    const rows = each.flatMap((data) => rowsAt(data, path) ?? []);
    const unmatched = this.#pages.reduce((sum, page) => sum + (page.unmatched ?? 0), 0);
    return { ...last, data: withAllRows(around, path, rows), more, unmatched };
  }

  get #shownPath(): FieldPath {
    return shownPath(this.#path, this.#exchange.tool.outputRules);
  }
}

/** Some APIs count the rows on the first page only. */
function withTotals(data: unknown, earlier: unknown, totals: FieldPath[]): unknown {
  return totals.reduce((now, path) => {
    const old = path.reduce(getOwn, earlier);
    return old !== undefined && path.reduce(getOwn, now) == null ? setAt(now, path, old) : now;
  }, data);
}

/** The last page's data, whose cursors and totals are the newest, around all the rows. */
function withAllRows(data: unknown, path: FieldPath, rows: unknown[]): unknown {
  if (path.some((_, depth) => Array.isArray(path.slice(0, depth).reduce(getOwn, data)))) {
    throw new CallFailure("bad_response", "Rows inside a list cannot be paged. Tell the user.");
  }
  return setAt(data, path, rows);
}
