// Joins the pages of one call into one answer.

import type { Answer } from "../call.js";
import type { FieldPath } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { getOwn } from "../json.js";
import { apiPath, apiRows, rowsAt, rowsPath, setAt, shownPath } from "../paths.js";
import type { Exchange, Page } from "./exchange.js";

export class GatheredRows {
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
