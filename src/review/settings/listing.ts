// What the planner has made of a tool's list: how the diff compares it, and what a review says of it.

import type { Reach } from "../../plan/types.js";
import type { FieldCondition, Listing } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { changed, type Setting } from "../diff/comparisons.js";
import { sameJson } from "../stable-json.js";
import { conditionTexts, pathsText } from "../wording.js";

const moreText = (more: FieldCondition) => conditionTexts([more]).join(" or ");

function phrasesOf({ about, possibleRows, pagingFields, pagingArguments, total, more, size }: Listing = {}): string[] {
  return [
    about && `the answer is about ${formatPath(about)}`,
    possibleRows && `rows in whichever is a list of ${pathsText(possibleRows)}`,
    pagingFields && `paging fields ${pathsText(pagingFields)}`,
    pagingArguments && `a page is chosen by ${pagingArguments.join(", ")}`,
    total && `the total is in ${formatPath(total)}`,
    more && `more rows exist if ${moreText(more)}`,
    size?.value === undefined ? undefined : `a full page has ${size.value} rows`,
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
    const follows = diff.old.paginate && diff.now.paginate;
    if (follows && old?.next && now?.next)
      changed("behaviour-changed", pathsText)(old.next, now.next, { ...diff, subject: "the next link" });
    if (follows && !diff.old.paginate?.more && !diff.now.paginate?.more)
      changed<Listing["more"]>("behaviour-changed", moreText)(old?.more, now?.more, {
        ...diff,
        subject: "the flag for more rows",
      });
    if (!sameJson(causesOf(diff.old), causesOf(diff.now))) return;
    const [before, after] = [old, now].map((listing) => phrasesOf(listing).join("; ") || undefined);
    if (before !== after) diff.report("setting-changed", { subject: diff.subject, before, after });
  },
  rename: (listing, renamed) => ({
    ...listing,
    pagingArguments: listing.pagingArguments?.flatMap((name) => renamed([name])).sort(),
    size: listing.size?.arg ? { ...listing.size, arg: renamed([listing.size.arg])[0] } : listing.size,
  }),
  // A review says where the rows come from, and what the model learns of others. The rest is layout.
  show: ({ possibleRows, total, more, next }, { paginate }) => ({
    handling: [
      ...phrasesOf({ possibleRows, total, more }),
      ...(next && paginate?.style === "link" ? [`the next link may be in ${pathsText(next)}`] : []),
    ],
  }),
};
