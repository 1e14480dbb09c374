// Follows pages until a tool has `max` rows, and says how to get the rest.

import type { Answer } from "../call.js";
import type { FieldPath, Pagination } from "../descriptor.js";
import { quote } from "../escape.js";
import { CallFailure } from "../failure.js";
import { headerOf } from "../http/transport.js";
import { getOwn, isObject } from "../json.js";
import { apiPath, rowsAt, rowsPath, shownPath, withRows } from "../paths.js";
import { type Placed, placeAt } from "../request/place.js";
import type { Exchange, Page } from "./exchange.js";
import { nextPosition, type Position, startOf } from "./next-page.js";

/** Only an API that keeps sending empty pages gets this far. */
const MAX_EMPTY_PAGES = 20;
const TOTAL = /^total(_?(count|elements|items|results|size))?$/i;
const UNREACHABLE = "More rows exist, but the API gave no way to reach them.";
const MAYBE_UNREACHABLE = "More rows may exist: the API sent the same rows again when asked for the next page.";

export async function paginate(exchange: Exchange, settings: Pagination): Promise<Answer> {
  const { tool } = exchange;
  const visited = new Set<string>();
  const rows: unknown[] = [];
  let position = startOf(exchange, settings);
  let page = await exchange.send();
  if (page.status === 202) return exchange.answerOf(page);
  let answer: Answer | undefined;
  let path: FieldPath = [];
  /** Rows that have been looked at. Filters may have dropped some. */
  let searched = 0;
  let unmatched = 0;
  let emptyPages = 0;

  for (;;) {
    visited.add(keyOf(position));
    if (searched === 0) path = tool.rows ? apiPath(tool.rows, tool.outputRules) : rowsPath(tool, page.content);
    const shown = shownPath(path, tool.outputRules);
    const found = rowsAt(page.content, path) ?? [];
    const taken = Math.min(found.length, settings.max - searched);
    const isCut = taken < found.length;
    const next = nextPosition(settings, page, [...(tool.unwrap ?? []), ...path], position, isCut ? taken : undefined);
    // Before the projection, which may mask the page in place.
    const fingerprint = found.length > 0 && JSON.stringify(found);
    const latest = exchange.answerOf(page, { path, limit: taken });
    for (const row of rowsAt(latest.data, shown) ?? []) rows.push(row);
    searched += taken;
    unmatched += latest.unmatched ?? 0;
    answer = answer ? { ...latest, data: withTotals(latest.data ?? answer.data, answer.data) } : latest;

    const last = answer;
    const finish = (more?: string): Answer => ({
      ...last,
      data: visited.size === 1 ? last.data : withAllRows(last.data, shown, rows),
      more,
      unmatched,
    });
    const these = exchange.filters ? `the ${searched} that were searched` : `these ${searched}`;
    if (isCut) {
      // A first page that is asked for again would be cut at the same row.
      const again = visited.size > 1 ? position : [];
      const how = advice(exchange, settings, next.at ?? again, next.at ? 0 : rowsAt(latest.data, shown)?.length);
      return finish(`More rows exist after ${these}, and the API's own next page would skip some. ${how}`);
    }
    const { at, certain } = next;
    if (!at || visited.has(keyOf(at))) return finish(certain ? UNREACHABLE : undefined);
    emptyPages = found.length === 0 ? emptyPages + 1 : 0;
    if (searched >= settings.max || emptyPages >= MAX_EMPTY_PAGES) {
      return finish(`More rows ${certain ? "" : "may "}exist after ${these}. ${advice(exchange, settings, at)}`);
    }

    const following = await fetchNext(exchange, settings, at, certain);
    if (!following) return finish();
    // An API that ignores the parameter, or stays on its last page, sends the same rows again.
    if (fingerprint && fingerprint === JSON.stringify(rowsAt(following.content, path))) {
      const total = totalOf(page);
      if (certain || (total !== undefined && total > searched && visited.size === 1)) return finish(UNREACHABLE);
      return finish(total === undefined && visited.size === 1 ? MAYBE_UNREACHABLE : undefined);
    }
    [page, position] = [following, at];
  }
}

/** How many rows the API says that there are. */
function totalOf({ body, headers }: Page): number | undefined {
  const holders = [body.value as unknown, ...Object.values(isObject(body.value) ? body.value : {})].filter(isObject);
  const stated = holders.flatMap(Object.entries).filter(([key]) => TOTAL.test(key));
  const totals = [...stated.map(([, value]) => value), headerOf(headers, "x-total-count")];
  return totals.map((value) => Number(value ?? Number.NaN)).find(Number.isInteger);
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

/** Some APIs count the rows on the first page only. */
function withTotals(data: unknown, earlier: unknown): unknown {
  if (!isObject(earlier) || !isObject(data ?? {})) return data;
  const totals = Object.entries(earlier).flatMap(([key, old]) => {
    const now = getOwn(data, key);
    if (isObject(old)) return [[key, withTotals(now, old)]].filter(([, value]) => value !== now);
    return now == null && /total/i.test(key) ? [[key, old]] : [];
  });
  return totals.length > 0 ? { ...(data as object), ...Object.fromEntries(totals) } : data;
}

/** The last page's data, whose cursors and totals are the newest, around all the rows. */
function withAllRows(data: unknown, path: FieldPath, rows: unknown[]): unknown {
  if (path.some((_, depth) => Array.isArray(path.slice(0, depth).reduce(getOwn, data)))) {
    throw new CallFailure("bad_response", "Rows inside a list cannot be paged. Tell the user.");
  }
  return withRows(data, path, rows);
}

/** A position is shown only through arguments that the model has. */
function advice({ call, filters, tool }: Exchange, { params, next }: Pagination, at: Position, repeated = 0): string {
  const moves = params.map(({ arg }, index) => ({ arg, value: at[index] })).filter(({ value }) => value !== undefined);
  // The last row's field may be that of a row which the host's filter has dropped.
  const isWithheld = filters?.bound.length && next && "lastRow" in next;
  if (isWithheld || moves.length === 0 || moves.some(({ arg }) => !arg)) return "To see others, narrow the request.";
  const written = moves.map(({ arg, value }) => `${arg}: ${typeof value === "string" ? quote(value) : value}`);
  const skipped = skipAdvice(tool.window, call.input?.skip, repeated);
  return `To go on, call again with ${call.secrets?.mask(written.join(", "))}${skipped}.`;
}

/** A window's `skip` counts from the start of each answer, so the present one must not be kept. */
function skipAdvice(hasWindow: boolean | undefined, skip: unknown, repeated: number): string {
  if (repeated > 0) return hasWindow ? `, skip: ${repeated}` : `, and skip its first ${repeated}`;
  return hasWindow && skip ? ", and no skip" : "";
}
