// Where the next page is, in each style of paging.

import type { FieldPath, Listing, Pagination } from "../descriptor.js";
import { headerOf } from "../http/transport.js";
import { getOwn } from "../json.js";
import { rowsAt, valuesAt } from "../paths.js";
import { bodyValuesAt, exactValue } from "../response/decode.js";
import type { Exchange, Page } from "./exchange.js";

/** A value for each of the `params` that has one. */
export type Position = (string | number | undefined)[];

interface Paging extends Pagination {
  links: Pick<Listing, "next" | "previous"> | undefined;
}

interface Next {
  /** Absent at the end, or if the API gives no way there. */
  at?: Position | undefined;
  /** The API said that more rows exist. */
  certain: boolean;
}

const END: Next = { certain: false };
const LINK = /<([^<>]*)>((?:[^<"]|"[^"]*")*)/g;
const REL = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))/i;

/** A bare path is not one: a cursor in base64 may start with a slash. */
const PAGE_URL = /^https?:\/\/|^\/.*\?/;

const isCursor = (value: unknown): value is string | number =>
  typeof value === "number" || (typeof value === "string" && value !== "");

export function startOf({ tool, call }: Exchange, { style, params, first }: Pagination): Position {
  return params.map(({ to, arg }) => {
    const fixed = tool.request.inputs?.findLast((input) => `${input.to}` === `${to}`);
    const given = (arg && getOwn(call.input, arg)) ?? getOwn(fixed, "value");
    if (style === "page" || style === "offset") return Number(given ?? first ?? (style === "page" ? 1 : 0));
    return isCursor(given) ? given : undefined;
  });
}

/** With `taken`, the position after that many of the page's rows, where the style can name one. */
export function nextPosition(settings: Paging, page: Page, path: FieldPath, from: Position, taken?: number): Next {
  const { style, next, more } = settings;
  const count = taken ?? rowsAt(page.body.value, path)?.length ?? 0;
  const flag = taken === undefined && more ? bodyValuesAt(page.body, more)[0] : undefined;
  if (flag === false || flag === null || flag === 0 || flag === "false") return END;
  const certain = Boolean(flag);

  if (next && "lastRow" in next) {
    const cursor = valuesAt(rowsAt(exactValue(page.body), path)?.[count - 1], next.lastRow)[0];
    return { at: isCursor(cursor) ? [cursor] : undefined, certain };
  }
  if (taken !== undefined) return { at: style === "offset" ? [Number(from[0]) + taken] : undefined, certain };

  const pointer = pointerOf(settings, page);
  if (style === "cursor" || style === "link") {
    return isCursor(pointer) ? { at: positionIn(pointer, settings), certain: true } : { certain };
  }
  const isPointed = isCursor(pointer);
  if (count === 0 || (!isPointed && !certain && (next || pageLinks(settings, page).size > 0))) return END;
  return { at: [Number(from[0]) + (style === "page" ? 1 : count)], certain: certain || isPointed };
}

function pointerOf(settings: Paging, page: Page): unknown {
  const { next } = settings;
  if (next && "field" in next) return bodyValuesAt(page.body, next.field)[0];
  const header = next && "header" in next ? next.header.toLowerCase() : "link";
  if (header !== "link") return headerOf(page.headers, header);
  return pageLinks(settings, page).get("next");
}

/** The links to other pages, by relation: a Link header's (RFC 8288), or the body's. */
function pageLinks({ links: paths }: Paging, { headers, body }: Page): Map<string, string> {
  const links = new Map<string, string>();
  const [next, previous] = [paths?.next, paths?.previous].map((path) => path?.reduce<unknown>(getOwn, body.value));
  if (typeof next === "string" && PAGE_URL.test(next)) links.set("next", next);
  if (next === null && previous !== undefined) links.set("previous", String(previous));
  for (const [, url = "", parameters = ""] of (headerOf(headers, "link") ?? "").matchAll(LINK)) {
    const [, quoted, bare] = REL.exec(parameters) ?? [];
    for (const relation of (quoted ?? bare ?? "").toLowerCase().split(/\s+/)) {
      if (/^(next|prev|previous|first|last)$/.test(relation)) links.set(relation, url);
    }
  }
  return links;
}

/** Of a URL, only the paging parameters are read. Its host and path are never used. */
function positionIn(pointer: string | number, { style, params }: Pagination): Position | undefined {
  const text = String(pointer);
  const query = new URLSearchParams(/\?([^#]*)/.exec(text)?.[1]);
  const position = params.map(({ to }) => {
    const [, name, ...inner] = to;
    const value = query.get(name + inner.map((key) => `[${key}]`).join("")) ?? query.get(to.at(-1) as string);
    if (!value) return undefined;
    return to[0] === "body" && style === "link" && String(Number(value)) === value ? Number(value) : value;
  });
  if (position.some((value) => value !== undefined)) return position;
  return style === "link" || PAGE_URL.test(text) ? undefined : [pointer];
}
