// What APIs call the parts of a list and of an envelope. Planning, `add` and `review` all ask here; the runtime never does.
// A name is matched whole, by its words: `country` is no count, and `created_after` no cursor.
import { wordsOf } from "../runtime/sensitive.js";

/** Matches the words of a name that is one of these phrases. A space may be left out, and `…` stands for any words. */
function oneOf(phrases: string): RegExp {
  const each = phrases.trim().split(/,\s*/);
  return new RegExp(
    `^(${each.join("|").replaceAll(" ", " ?").replaceAll("… ?", "(.+ )?").replaceAll(" ?…", "( .+)?")})$`,
  );
}

const CURSOR = `… cursor, cursor (id|mark), … page token, continue, scroll id, after, before, marker, bookmark,
  (continuation|continue|pagination|paging|skip) (token|key), continuation, (starting|start) after, ending before`;
const POSITION = "(current )?page( (number|num|no|nr|index))?, (page )?offset, skip, start( (at|index|row))?";
const SIZE = "limit, size, … per page, … page (size|limit|len), max (results?|items|count|records|rows)";
const ROWS = "(results?|items?|records?|rows?|elements|entries|hits|matches|found)";

/** What a field of an answer may be. The first that fits decides. */
const ROLES = {
  // The parts of a page.
  next: oneOf("(odata )?next( (page|records))?( (link|url|uri|href))?"),
  previous: oneOf("(prev|previous)( page)?( (link|url|uri|href|cursor|token))?"),
  cursor: oneOf(
    `${CURSOR}, next (token|marker|offset|key|start|page (key|id|start|number|offset)), last evaluated key`,
  ),
  more: oneOf(`(has )?more( ${ROWS})?, has (next|prev|previous)( page)?, is (last|first)( page)?, (is )?truncated`),
  position: oneOf(POSITION),
  size: oneOf(SIZE),
  total: oneOf(`(estimated )?total( ${ROWS})?( (count|size))?, odata count, num found, nb hits`),
  pages: oneOf("((total|num|nb|number of) )?pages, (total )?page count, last page"),
  count: oneOf(`count, (num|number of) ${ROWS}`),
  /** It counts or sums something, which may be the rows. */
  tally: oneOf("… (count|total)s?, (total|count|num|number of) …"),

  // The parts of an envelope.
  flag: oneOf("ok, success"),
  status: oneOf("succeeded, ((err|error|ret|return|result|status|resp) )?code, errno, ret, status, stat"),
  message: oneOf("((err|error|ret) )?(messages?|msg), errors?, error description"),
  payload: oneOf("data, results?, payload, body, response"),
  /** It says nothing of what the rows or the fields inside it are. */
  contents: oneOf("items?, records?, values?, rows, entries, content, hits, list"),
  /** An object of further such fields. */
  group: oneOf("meta, (response )?meta data, pagination, paging, pageable, (page|result) info, links?, cursors"),
  /** About the call, and not about a record. */
  note: oneOf(`(request|trace|log) id, time, time stamp, took, processing time ms, warnings?, incomplete results,
    object, kind, api version, odata context`),

  id: oneOf("id, pk, uid, uuid, guid"),
};

export type Role = keyof typeof ROLES;

export function roleOf(name: string): Role | undefined {
  const words = wordsOf(name);
  return (Object.keys(ROLES) as Role[]).find((role) => ROLES[role].test(words));
}

/** These lead to another page, whatever stands beside them. */
export const LEADS_ON: (Role | undefined)[] = ["next", "previous", "cursor", "more"];
/** A record may have a `page`, `size` or `total` of its own. */
export const PAGING: (Role | undefined)[] = [...LEADS_ON, "position", "size", "total", "pages", "count"];

const LAST_FLAG = oneOf(
  "(is )?(last|final)( page)?, (is )?(done|end|complete|completed|finished), end of …, no more …",
);
const BACK_FLAG = oneOf("has (prev|previous)( page)?, is first( page)?");

/** The value with which a flag of this name says that more rows follow. Undefined if it is about earlier ones. */
export function meansMore(name: string): boolean | undefined {
  const words = wordsOf(name);
  return BACK_FLAG.test(words) ? undefined : !LAST_FLAG.test(words);
}

/** Whether a cursor of this name is the next page's, and not this one's. */
export const isNextCursor = (name: string) => /^(next|last evaluated)\b/.test(wordsOf(name));

/** Whether a key only wraps what the caller came for. */
export const isWrapping = (name: string) => /^(payload|contents)$/.test(roleOf(name) ?? "");

const PAGE_INPUT = oneOf(`${CURSOR}, ${POSITION}, page (after|before), next( (page|token|marker))?`);
const OFFSET_INPUT = oneOf("… (offset|skip)");
const SIZE_INPUT = oneOf(`${SIZE}, … limit, … batch size, top, take, first, count, rows, n, max`);

/** Whether an input of this name chooses a page. */
export const choosesPage = (name: string) => PAGE_INPUT.test(wordsOf(name));
export const isOffset = (name: string) => OFFSET_INPUT.test(wordsOf(name));
export const isPageSize = (name: string) => SIZE_INPUT.test(wordsOf(name));

/** An operation's id and the last fixed segment of its path, each in words. */
export const operationNames = ({ id = "", path }: { id?: string | undefined; path: string }) =>
  [id, path.split("/").findLast((segment) => /^[^{]/.test(segment)) ?? ""].map(wordsOf);

/** These are nouns too, or mark something as read, so only the verb that starts an id counts. */
const READS = /^(get|list|read|check|fetch|retrieve|describe|view|show|filter|paginate|count|match)\b/;
const SEARCHES = /\b(?<!saved )(search|query|find|look ?up|preview|validate)\b|\b(filter|count|fetch)$/;
const CHANGES =
  /\b(create|add|new|save|update|edit|set|put|delete|remove|clear|reset|cancel|send|replace|merge|mark|import|execute|start|check ?(in|out))\b|^run\b/;

/** Whether a POST looks as if it changes nothing. Only a person can say that it does not. */
export function looksLikeSearch(operation: { id?: string | undefined; method: string; path: string }): boolean {
  const names = operationNames(operation);
  if (operation.method !== "POST" || names.some((name) => CHANGES.test(name))) return false;
  return READS.test(names[0] ?? "") || names.some((name) => SEARCHES.test(name));
}
