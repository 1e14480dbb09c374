// The data of several pages as that of one.

import type { FieldPath, Listing } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { getOwn, isObject } from "../json.js";
import { uniqueBy } from "../maps.js";
import { isSamePath, rowsAt, startsWith } from "../paths.js";

/**
 * Other lists and maps hold the records that each page loads beside its rows, so they are joined too. What leads to
 * other pages is the last page's, and a total is the last that was given. Paths are in the model's names.
 */
export function joinPages(pages: unknown[], rows: FieldPath, listing: Listing = {}): unknown {
  const { pagingFields = [], shownTotals = [] } = listing;

  function join(values: unknown[], path: FieldPath): unknown {
    const [last, given] = [values.at(-1), values.filter((value) => value != null)];
    if (isSamePath(path, rows)) return values.flatMap((value) => rowsAt(value, []) ?? []);
    if (shownTotals.some((total) => isSamePath(total, path))) return given.at(-1) ?? last;
    if (pagingFields.some((field) => isSamePath(field, path))) return last;

    const leadsToRows = startsWith(rows, path);
    if (given.some(Array.isArray)) {
      if (leadsToRows) throw new CallFailure("bad_response", "Rows inside a list cannot be paged. Tell the user.");
      return pagingFields.some((field) => startsWith(field, path)) ? last : uniqueBy(given.flat());
    }
    if (!leadsToRows && !given.some(isObject))
      return startsWith(rows, path.slice(0, -1)) ? last : values.findLast((value) => value !== undefined);

    const keys = new Set([
      ...given.flatMap((value) => Object.keys(Object(value))),
      ...rows.slice(path.length, leadsToRows ? path.length + 1 : 0),
    ]);
    const fields = [...keys].map((key) => [
      key,
      join(
        values.map((value) => getOwn(value, key)),
        [...path, key],
      ),
    ]);
    const kept = fields.filter(([, value]) => value !== undefined);
    return kept.length > 0 ? Object.fromEntries(kept) : last;
  }
  return join(pages, []);
}
