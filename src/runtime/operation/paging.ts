// Follows pages until a tool has `max` rows, and says how to get the rest.

import type { Answer } from "../call.js";
import type { FieldPath, Pagination } from "../descriptor.js";
import { quote } from "../escape.js";
import { CallFailure } from "../failure.js";
import { getOwn, isObject } from "../json.js";
import { hasNoRows, rowsAt, rowsPath } from "../paths.js";
import type { Override } from "../request/place.js";
import { nextPosition, type Position, startOf } from "./next-page.js";
import type { OperationRequest, Page } from "./request.js";

/** Only an API that keeps sending empty pages gets this far. */
const MAX_EMPTY_PAGES = 20;

export async function paginate(request: OperationRequest, settings: Pagination): Promise<Answer> {
  const visited = new Set<string>();
  const rows: unknown[] = [];
  let position = startOf(request, settings);
  let page = await request.fetchPage();
  let path: FieldPath = [];
  let emptyPages = 0;

  for (;;) {
    visited.add(keyOf(position));
    if (rows.length === 0) path = rowsPath(request.tool, page.answer.data);
    const found = rowsAt(page.answer.data, path) ?? [];
    const taken = Math.min(found.length, settings.max - rows.length);
    for (let at = 0; at < taken; at++) rows.push(found[at]);
    const finish = (more?: string): Answer => {
      const isOnlyPage = visited.size === 1 && taken === found.length;
      return { ...page.answer, data: isOnlyPage ? page.answer.data : withRows(page.answer.data, path, rows), more };
    };

    if (taken < found.length) {
      const { at } = nextPosition(settings, page, path, position, taken);
      const how = at ? advice(request, settings, at) : advice(request, settings, position, taken);
      return finish(`More rows exist after these ${rows.length}, and the API's own next page would skip some. ${how}`);
    }
    const { at, certain } = nextPosition(settings, page, path, position);
    if (!at || visited.has(keyOf(at))) {
      return finish(certain && !at ? "More rows exist, but the API did not say how to reach them." : undefined);
    }
    emptyPages = found.length === 0 ? emptyPages + 1 : 0;
    if (rows.length >= settings.max || emptyPages >= MAX_EMPTY_PAGES) {
      return finish(
        `More rows ${certain ? "" : "may "}exist after these ${rows.length}. ${advice(request, settings, at)}`,
      );
    }

    const next = await fetchNext(request, settings, at, certain);
    // An API that ignores the parameter, or stays on its last page, sends the same rows again.
    if (!next || (found.length > 0 && sameRows(next, page, path))) return finish();
    [page, position] = [{ ...next, answer: laterAnswer(page.answer, next, path) }, at];
  }
}

const keyOf = (position: Position) => JSON.stringify(position.map((value) => value?.toString()));

async function fetchNext(request: OperationRequest, { params, style }: Pagination, at: Position, certain: boolean) {
  const overrides = params
    .map(({ to }, index) => ({ to, value: at[index] }))
    .filter(({ value }) => value !== undefined);
  try {
    return await request.fetchPage(overrides as Override[]);
  } catch (error) {
    if (!(error instanceof CallFailure)) throw error;
    // Some APIs answer 404 for the page after the last.
    if (error.kind === "not_found" && style === "page" && !certain) return undefined;
    if (error.kind !== "invalid_input") throw error;
    throw new CallFailure("bad_response", "The API's next cursor cannot be sent back to it. Tell the user.");
  }
}

/** Some APIs leave an empty list out or send no body, and may still point to a further page. */
function laterAnswer(earlier: Answer, { answer, body }: Page, path: FieldPath): Answer {
  if (!answer.unmatched && answer.data !== null) return { ...answer, data: withTotals(answer.data, earlier.data) };
  if (hasNoRows(rowsAt(body.value, path))) return { ...earlier, data: withRows(earlier.data, path, []) };
  throw new CallFailure("bad_response", "A later page has rows that could not be read. Tell the user.");
}

/** Some APIs count the rows on the first page only. */
function withTotals(data: unknown, earlier: unknown): unknown {
  if (!isObject(earlier) || !isObject(data ?? {})) return data;
  const totals = Object.entries(earlier).flatMap(([key, old]) => {
    const now = getOwn(data, key);
    const value = isObject(old) ? withTotals(now, old) : /total/i.test(key) ? (now ?? old) : now;
    return value === now ? [] : [[key, value]];
  });
  return totals.length > 0 ? { ...(data as object), ...Object.fromEntries(totals) } : data;
}

function sameRows(one: Page, other: Page, path: FieldPath): boolean {
  return JSON.stringify(rowsAt(one.body.value, path)) === JSON.stringify(rowsAt(other.body.value, path));
}

/** The last page's data, whose cursors and totals are the newest, around all the rows. */
function withRows(data: unknown, [key, ...rest]: FieldPath, rows: unknown[]): unknown {
  if (key === undefined) return rows;
  if (Array.isArray(data)) throw new CallFailure("bad_response", "Rows inside a list cannot be paged. Tell the user.");
  return { ...(isObject(data) && data), [key]: withRows(getOwn(data, key), rest, rows) };
}

/** A position is shown only through arguments that the model has. */
function advice(request: OperationRequest, { params }: Pagination, at: Position, repeated = 0): string {
  const moves = params.map(({ arg }, index) => ({ arg, value: at[index] })).filter(({ value }) => value !== undefined);
  if (moves.length === 0 || moves.some(({ arg }) => !arg)) return "To see others, narrow the request.";
  const written = moves.map(({ arg, value }) => `${arg}: ${typeof value === "string" ? quote(value) : value}`);
  const overlap = repeated > 0 ? `, and skip its first ${repeated}` : "";
  return `To go on, call again with ${request.call.secrets?.mask(written.join(", "))}${overlap}.`;
}
