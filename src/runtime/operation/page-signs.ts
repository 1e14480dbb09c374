// What one page says of the others: its links, its flag, its total and its size.

import type { FieldPath, OperationDescriptor } from "../descriptor.js";
import { headerOf, type ResponseHeaders } from "../http/transport.js";
import { getOwn, isObject } from "../json.js";
import { bodyValuesAt } from "../response/decode.js";
import type { Exchange, Page } from "./exchange.js";

/** The keys of one link in a body. */
export const RELATION_KEYS = ["rel", "relation"];
export const URL_KEYS = ["href", "url", "uri"];

const firstText = (link: unknown, keys: string[]) =>
  keys.map((key) => getOwn(link, key)).find((value) => typeof value === "string");

/** A link's URL, if it is an object that has one. */
export const urlOf = (link: unknown) => firstText(link, URL_KEYS) ?? link;

/** The value at a path. Of a list of relations it is the next link, and of any other list on the way the first item's. */
export function pointerAt(value: unknown, path: FieldPath): unknown {
  if (Array.isArray(value) && value.some((link) => firstText(link, RELATION_KEYS)))
    return urlOf(value.find((link) => /(^|[ /#])next$/i.test(firstText(link, RELATION_KEYS) ?? "")));
  const [key, ...rest] = path;
  // JSON:API lets a link be its URL alone.
  if (typeof value === "string" && URL_KEYS.includes(key ?? "")) return value;
  return key === undefined ? value : pointerAt(getOwn(Array.isArray(value) ? value[0] : value, key), rest);
}

/** APIs end a list with any of the values that hold nothing. */
export function isPointer(value: unknown): boolean {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).some((inner) => inner != null);
  return typeof value === "number" || typeof value === "bigint" || (typeof value === "string" && value !== "");
}

const LINK = /<([^<>]*)>((?:[^<"]|"[^"]*")*)/g;
const REL = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))/i;

/** The links to other pages, by relation: a Link header's (RFC 8288), or the body's. */
export function pageLinks({ listing }: OperationDescriptor, { headers, body }: Page): Map<string, unknown> {
  const links = new Map<string, unknown>();
  const nexts = listing?.next?.map((path) => urlOf(pointerAt(body.value, path)));
  const pointers = nexts?.filter((value) => value !== 0 && isPointer(value));
  const next = pointers?.find((value) => String(value).includes("?")) ?? pointers?.[0];
  const previous = listing?.previous?.reduce<unknown>(getOwn, body.value);
  if (next !== undefined) links.set("next", next);
  else if (nexts?.includes(null) && previous !== undefined) links.set("previous", previous);
  for (const [, url = "", parameters = ""] of headerOf(headers, "link")?.matchAll(LINK) ?? []) {
    const [, quoted, bare] = REL.exec(parameters) ?? [];
    for (const relation of (quoted ?? bare ?? "").toLowerCase().split(/\s+/)) {
      if (/^(next|prev|previous|first|last)$/.test(relation)) links.set(relation, url);
    }
  }
  return links;
}

/** Whether its flag says that more rows exist. Undefined if it has none. */
export function flagsMore({ paginate, listing }: OperationDescriptor, { body }: Page): boolean | undefined {
  const { path, values } = paginate?.more ? { path: paginate.more, values: paginate.moreWhen } : (listing?.more ?? {});
  const [flag] = path ? bodyValuesAt(body, path) : [];
  if (flag === undefined || flag === "") return undefined;
  // A flag that the whitelist has not named decides only as true or false.
  if (flag === null && !paginate?.more) return undefined;
  return values ? values.some((value) => String(value) === String(flag)) : Boolean(flag) && flag !== "false";
}

/** As in `0-24/900`, with any unit before it. */
export function rangeOf(headers: ResponseHeaders): { first: number; last: number; total: number } | undefined {
  const [, first, last, total] = /\b(\d+)-(\d+)\/(\d+|\*)/.exec(headerOf(headers, "content-range") ?? "") ?? [];
  return total ? { first: Number(first), last: Number(last), total: Number(total) } : undefined;
}

/** The number of all rows, where the API states it. */
export function totalOf({ listing }: OperationDescriptor, { body, headers }: Page): number | undefined {
  const stated = [listing?.total?.reduce<unknown>(getOwn, body.value), headerOf(headers, "x-total-count")];
  if (!headerOf(headers, "content-range")?.startsWith("bytes")) stated.push(rangeOf(headers)?.total);
  return stated.map((value) => Number(value ?? Number.NaN)).find(Number.isInteger);
}

/** How many rows a full page has, where the request or the spec says. */
export function sizeOf({ tool, call }: Exchange): number | undefined {
  const { arg, value } = tool.listing?.size ?? {};
  return Number((arg && getOwn(call.input, arg)) ?? value) || undefined;
}
