// What the planner has made of a tool's list: how the diff compares it, and what a review says of it.

import type { Reach } from "../../plan/types.js";
import type { FieldPath, Listing } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { changed, type Setting } from "../diff/comparisons.js";
import { sameJson } from "../stable-json.js";
import { pathsText } from "../wording.js";

function phrasesOf({ about, possibleRows, pagingFields, pagingArguments, total }: Listing = {}): string[] {
  return [
    about && `the answer is about ${formatPath(about)}`,
    possibleRows && `rows in whichever is a list of ${pathsText(possibleRows)}`,
    pagingFields && `paging fields ${pathsText(pagingFields)}`,
    pagingArguments && `a page is chosen by ${pagingArguments.join(", ")}`,
    total && `the total is in ${formatPath(total)}`,
  ].filter((phrase) => phrase !== undefined);
}

/** What a listing follows from, and the diff reports by itself. */
const causesOf = ({ output, outputRules, unwrap, rows, paginate, request }: Reach) => [
  { output, outputRules, unwrap, rows, paginate },
  request.inputs,
];

export const LISTING: Setting<Reach["listing"]> = {
  compare(old, now, diff) {
    // Another link may lead to other rows. All else changes only the words around fields that are shown anyway.
    if (old?.next && now?.next)
      changed<FieldPath>("behaviour-changed", formatPath)(old.next, now.next, { ...diff, subject: "the next link" });
    if (!sameJson(causesOf(diff.old), causesOf(diff.now))) return;
    const [before, after] = [old, now].map((listing) => phrasesOf(listing).join("; ") || undefined);
    if (before !== after) diff.report("setting-changed", { subject: diff.subject, before, after });
  },
  rename: (listing, renamed) => ({
    ...listing,
    pagingArguments: listing.pagingArguments?.flatMap((name) => renamed([name])).sort(),
  }),
  show: (listing) => ({
    handling: [...phrasesOf(listing), ...(listing.next ? [`the next link may be in ${formatPath(listing.next)}`] : [])],
  }),
};
