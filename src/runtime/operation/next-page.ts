// Where the next page is, in each style of paging.

import type { FieldPath, Pagination } from "../descriptor.js";
import { headerOf } from "../http/transport.js";
import { getOwn, isObject, isUnsafe } from "../json.js";
import { rowsAt } from "../paths.js";
import { exactValue } from "../response/decode.js";
import type { Exchange, Page } from "./exchange.js";
import { flagsMore, isPointer, pageLinks, pointerAt, urlOf } from "./page-signs.js";

/** A value for each of the `params` that has one. */
export type Position = unknown[];

export interface Next {
  /** Absent at the end, or if the API gives no way there. */
  at?: Position | undefined;
  /** Whether the API says that more rows exist. Undefined if it does not say. */
  hasMore?: boolean | undefined;
}

const END: Next = { hasMore: false };

/** A bare path is not one: a cursor in base64 may start with a slash. */
const PAGE_URL = /^https?:\/\/|^\/.*\?/;

/** Whether its positions are numbers that toolmint counts, and not pointers that the API gives. */
export const isNumbered = ({ style }: Pagination) => style === "page" || style === "offset";

export function startOf({ tool, call }: Exchange, settings: Pagination): Position {
  return settings.params.map(({ to, arg }) => {
    const fixed = tool.request.inputs?.findLast((input) => `${input.to}` === `${to}`);
    const given = (arg && getOwn(call.input, arg)) ?? getOwn(fixed, "value");
    if (isNumbered(settings)) return Number(given ?? settings.first);
    return isPointer(given) ? given : undefined;
  });
}

/** With `taken`, the position after that many of the page's rows, where the style can name one. */
export function nextPosition({ tool }: Exchange, page: Page, path: FieldPath, from: Position, taken?: number): Next {
  const settings = tool.paginate as Pagination;
  const { style, next } = settings;
  const count = taken ?? rowsAt(page.body.value, path)?.length ?? 0;
  const hasMore = taken === undefined ? flagsMore(tool, page) : true;
  if (hasMore === false) return END;

  if (next && "lastRow" in next) {
    if (count === 0) return { hasMore: hasMore ?? false };
    const cursor = exactly(page, (body) => pointerAt(rowsAt(body, path)?.[count - 1], next.lastRow));
    return { at: isPointer(cursor) ? [cursor] : undefined, hasMore };
  }
  if (taken !== undefined) return { at: style === "offset" ? [Number(from[0]) + taken] : undefined, hasMore };

  const links = pageLinks(tool, page);
  let pointer = links.get("next");
  if (next && "field" in next) pointer = exactly(page, (body) => pointerAt(body, next.field));
  else if (next && next.header !== "link") pointer = headerOf(page.headers, next.header);
  const isPointed = isPointer(style === "link" ? urlOf(pointer) : pointer);
  if (!isPointed && !hasMore && links.size > 0 && !links.has("next")) return END;
  if (!isNumbered(settings)) return isPointed ? { at: positionIn(pointer, settings), hasMore: true } : { hasMore };
  if (count === 0) return { hasMore: hasMore ?? false };
  return { at: [Number(from[0]) + (style === "page" ? 1 : count)], hasMore: hasMore || isPointed || undefined };
}

/** A copy of a part of the body, in which an integer past 2^53 is a bigint, so that it goes back as it came. */
function exactly({ body }: Page, partOf: (body: unknown) => unknown): unknown {
  const copy = (value: unknown, exact: () => unknown): unknown => {
    if (Array.isArray(value)) return value.map((item, at) => copy(item, () => (exact() as unknown[])[at]));
    if (!isObject(value)) return isUnsafe(value) ? BigInt(exact() as string | number) : value;
    const entries = Object.entries(value).map(([key, field]) => [key, copy(field, () => getOwn(exact(), key))]);
    return Object.fromEntries(entries);
  };
  return copy(partOf(body.value), () => partOf(exactValue(body)));
}

/** Of a URL, only the paging parameters are read. Its host and path are never used. */
function positionIn(pointer: unknown, { style, params }: Pagination): Position | undefined {
  const url = urlOf(pointer);
  // A link may be a template, whose optional parts stay out (RFC 6570).
  const text = typeof url === "string" ? url.replace(/\{[?&][^{}]*\}/g, "") : "";
  const query = new URLSearchParams(/\?([^#]*)/.exec(text)?.[1]);
  const position = params.map(({ to }) => {
    const [, name, ...inner] = to;
    const value = query.get(name + inner.map((key) => `[${key}]`).join("")) ?? query.get(to.at(-1) as string);
    if (!value) return undefined;
    return to[0] === "body" && style === "link" && String(Number(value)) === value ? Number(value) : value;
  });
  if (position.some((value) => value !== undefined)) return position;
  // A key may have a field named `url`, and only a body can take it.
  const isKey = url !== pointer && params[0]?.to[0] === "body";
  return style === "link" || (PAGE_URL.test(text) && !isKey) ? undefined : [pointer];
}
