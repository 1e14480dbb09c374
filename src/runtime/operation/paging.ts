// Follows pages until a tool has `max` rows, and says how to get the rest.

import type { Answer } from "../call.js";
import type { Pagination } from "../descriptor.js";
import { quote } from "../escape.js";
import { CallFailure } from "../failure.js";
import { headerOf } from "../http/transport.js";
import { isObject } from "../json.js";
import { rowsAt } from "../paths.js";
import { type Placed, placeAt } from "../request/place.js";
import type { Exchange, Page } from "./exchange.js";
import { GatheredRows } from "./gathered-rows.js";
import { nextPosition, type Position, startOf } from "./next-page.js";

/** Only an API that keeps sending empty pages gets this far. */
const MAX_EMPTY_PAGES = 20;
const TOTAL = /^total(_?(count|elements|items|results|size))?$/i;
const UNREACHABLE = "More rows exist, but the API gave no way to reach them.";
const MAYBE_UNREACHABLE = "More rows may exist: the API sent the same rows again when asked for the next page.";

export async function paginate(exchange: Exchange, settings: Pagination): Promise<Answer> {
  let position = startOf(exchange, settings);
  let page = await exchange.send();
  if (page.status === 202) return exchange.answerOf(page);
  const gathered = new GatheredRows(exchange, settings.max);
  const visited = new Set<string>();
  let emptyPages = 0;

  for (;;) {
    visited.add(keyOf(position));
    const isFirst = visited.size === 1;
    const { path, found, taken } = gathered.rowsOf(page);
    const isCut = taken < found.length;
    const inBody = [...(exchange.tool.unwrap ?? []), ...path];
    const { at, certain } = nextPosition(settings, page, inBody, position, isCut ? taken : undefined);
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
      return gathered.answer(isFirst ? afterOnlyPage(page, searched) : undefined);
    }
    [page, position] = [following, at];
  }
}

/** What to say when the API repeats its first page. */
function afterOnlyPage(page: Page, rows: number): string | undefined {
  const total = totalOf(page);
  if (total === undefined) return MAYBE_UNREACHABLE;
  return total > rows ? UNREACHABLE : undefined;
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
