// The records that reads have returned, and which of their fields an argument may mean. A wrong guess costs one read.

import { memoised } from "../plan/memoised.js";
import type { FieldPath, OperationDescriptor } from "../runtime/descriptor.js";
import { getOwn, isObject, type JsonObject } from "../runtime/json.js";
import { getOrInsert, uniqueBy } from "../runtime/maps.js";
import { apiRows, isSamePath } from "../runtime/paths.js";
import { isSecretName, wordsOf } from "../runtime/sensitive.js";
import { routeOf } from "../spec/path-template.js";

const RECORDS_PER_PLACE = 3;
const RECORDS_PER_KEY = 6;
const MAX_DEPTH = 3;

/** The values of a path's variables, each under its `routeTo`. */
export type PathValues = Map<string, unknown>;

export interface Found {
  fields: JsonObject;
  /** Of the call that returned it. */
  path: PathValues;
}

export interface Wanted {
  /** As the API names it. */
  name: string;
  isNumber: boolean;
  /** For a path variable, its `routeTo`. */
  route?: string | undefined;
}

// Every guess asks these of the same few names.
const folded = memoised((name) => wordsOf(name).replaceAll(" ", ""));
const isSecret = memoised(isSecretName);

/** The same for a noun and its plural. */
const stemOf = (noun: string) => folded(noun).replace(/(ies|es|s|e|y)$/, "");

/** What a path's records are: its last word, and `bins` too in `/bins/search`. */
function nounsOf(path: string): string[] {
  const segments = routeOf(path)
    .replace(/(\/\{\})+$/, "")
    .split("/");
  const [last = "", before = ""] = segments.toReversed();
  return (last.endsWith("s") || !before.endsWith("s") ? [last] : [last, before]).map(stemOf);
}

/** Of one API, so that no value goes from one to another. */
export class Records {
  /** `in /bins` has the rows of that route, `is bin` any bin, and `has binid` any record with that field. */
  readonly #byKey = new Map<string, Found[]>();

  /** `content` is an answer inside its envelope, in the API's names. */
  add(tool: OperationDescriptor, path: PathValues, content: unknown): void {
    const route = routeOf(tool.request.path);
    const rows = apiRows(tool) ?? [];
    const visit = (value: unknown, at: FieldPath, isItem: boolean) => {
      if (Array.isArray(value)) for (const item of value.slice(0, RECORDS_PER_PLACE)) visit(item, at, true);
      if (!isObject(value)) return;
      const isOwn = at.length === 0 || isSamePath(at, rows) || (at.length === 1 && isItem && !route.endsWith("{}"));
      const nouns = [...(isOwn ? nounsOf(route) : []), ...at.slice(-1).map(stemOf)];
      const keys = [
        ...(isOwn && isItem ? [`in ${route}`] : []),
        ...nouns.map((noun) => `is ${noun}`),
        ...Object.keys(value).flatMap((key) => (isUsable(key, value[key]) ? `has ${folded(key)}` : [])),
      ];
      for (const key of keys) this.#keep(key, { fields: value, path });
      if (at.length < MAX_DEPTH) for (const key of Object.keys(value)) visit(value[key], [...at, key], false);
    };
    visit(content, [], false);
  }

  /** A variable's value that has been answered, which another path may take under the same name. */
  addValue(name: string, value: unknown, path: PathValues): void {
    this.#keep(`has ${folded(name)}`, { fields: { [name]: value }, path });
  }

  #keep(key: string, found: Found): void {
    const known = getOrInsert(this.#byKey, key, (): Found[] => []);
    if (known.length < RECORDS_PER_KEY) known.push(found);
  }

  /** Values for an argument, the likeliest first, each with the record that it comes from. */
  valuesFor(wanted: Wanted): { value: unknown; from: Found }[] {
    const { name, route } = wanted;
    const collection = route?.replace(/\/?[^/]*$/, "");
    const words = wordsOf(name).split(" ");
    const nouns = [name, words.slice(0, -1).join(" ")].filter(Boolean).map(stemOf);
    const about = [
      ...(collection === undefined ? [] : [`in ${collection}`]),
      ...[...nouns, ...(collection && !collection.endsWith("{}") ? nounsOf(collection) : [])].map(
        (noun) => `is ${noun}`,
      ),
    ];
    const from = (key: string, identify: (fields: JsonObject) => unknown[]) =>
      (this.#byKey.get(key) ?? []).flatMap((found) => identify(found.fields).map((value) => ({ value, from: found })));
    return [
      ...about.flatMap((key) => from(key, (fields) => identifiersOf(fields, wanted))),
      // Every record has an `id`, which says nothing of what it is.
      ...(folded(name) === "id" ? [] : from(`has ${folded(name)}`, (fields) => namedIn(fields, name))),
    ];
  }
}

const isUsable = (key: string, value: unknown) =>
  (typeof value === "number" || (typeof value === "string" && value !== "" && value.length <= 200)) && !isSecret(key);

const usableIn = (fields: JsonObject) => Object.entries(fields).filter(([key, value]) => isUsable(key, value));

const namedIn = (fields: JsonObject, name: string) =>
  usableIn(fields).flatMap(([key, value]) => (folded(key) === folded(name) ? [value] : []));

/** The field of that name, or that `bin_id` ends in. Failing that, the first two that could stand in a path. */
function identifiersOf(fields: JsonObject, { name, isNumber }: Wanted): unknown[] {
  const usable = usableIn(fields);
  const named = [
    ...namedIn(fields, name),
    ...usable.flatMap(([key, value]) => (folded(name).endsWith(folded(key) || " ") ? [value] : [])),
  ];
  if (named.length > 0) return named.slice(0, 1);
  const values = usable.map(([, value]) => value);
  const integers = values.filter((value) => /^\d+$/.test(String(value)));
  const words = values.filter((value) => typeof value === "string" && !/\s|:\/\//.test(value));
  return uniqueBy(isNumber ? integers : [...words.slice(0, 1), ...integers.slice(0, 1), ...words]).slice(0, 2);
}

/** What a record says of another argument than the one that it was found for: its `owner`, or its `bin_id`. */
export function valueBeside({ fields, path }: Found, wanted: Wanted): unknown {
  const inner = getOwn(fields, wanted.name);
  const own = isObject(inner) ? identifiersOf(inner, wanted) : namedIn(fields, wanted.name);
  return (wanted.route === undefined ? undefined : path.get(wanted.route)) ?? own[0];
}
