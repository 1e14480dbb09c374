// Tells a page of rows from a record that has a list, and finds the fields and arguments that page it.

import type { FieldPath, Listing, Pagination, Target } from "../../runtime/descriptor.js";
import { RELATION_KEYS, URL_KEYS } from "../../runtime/operation/page-signs.js";
import { apiRows, formatPath, shownPath, startsWith } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { tryRead } from "../../spec/node.js";
import { ANY_SCHEMA, intendedVariants, isListOnly, throughLists } from "../../spec/schema.js";
import type { Operation, Schema } from "../../spec/types.js";
import { defined, nonEmpty } from "../compact.js";
import { hiddenDefaults } from "../inputs/hidden.js";
import type { PlannedInputs } from "../inputs/index.js";
import { specTree } from "../spec-tree.js";
import type { LatePlanning } from "../tool.js";
import {
  choosesPage,
  isNextCursor,
  isPageSize,
  isWrapping,
  LEADS_ON,
  meansMore,
  PAGING,
  type Role,
  roleOf,
} from "../vocabulary.js";
import { successValuesOf } from "./envelope.js";
import type { PlannedOutput } from "./index.js";
import { responsesOf } from "./response.js";
import { schemasAt } from "./selection.js";

/** What the spec and the whitelist tell of a body. Paths are in the API's names, from its top. */
interface Body {
  roots: Schema[];
  /** `output: all` names one subtree. */
  named: { path: FieldPath; isSubtree: boolean }[];
  /** A request can choose a page. */
  isPaged: boolean;
  /** Its operation's path ends in a variable. */
  isAddressed: boolean;
}

interface Field {
  path: FieldPath;
  /** Absent for a record's own field. */
  role: Role | undefined;
}

const AROUND_ROWS = [...PAGING, "flag", "status", "message", "group", "note"];
/** As in `meta.pagination.total`. */
const MAX_GROUP_DEPTH = 2;
/** As in `next.href` and `total.value`. */
const STANDS_FOR_PARENT = /^(href|url|link|value)$/;

/** Where APIs put the next link, which their specs often leave out. */
const USUAL_NEXT = [["next"], ["links", "next"], ["_links", "next"], ["@odata.nextLink"]];

export function planListing(planning: LatePlanning, paginate?: Pagination): Listing | undefined {
  const { operation, inputs, output, entry, effect } = planning;
  if (output.output === "none") return undefined;
  const { unwrap = [], outputRules, named = [{ path: [], isSubtree: true }] } = output;
  const inBody = (path: FieldPath) => [...unwrap, ...path];
  const inData = (path: FieldPath) => shownPath(path.slice(unwrap.length), outputRules);
  const args = pagingArguments(inputs);
  const body: Body = {
    roots: nonEmpty(responsesOf(operation)) ?? [ANY_SCHEMA],
    named: named.map(({ path, isSubtree }) => ({ path: inBody(path), isSubtree })),
    isPaged: Boolean(paginate) || args.length > 0 || operation.parameters.some(({ name }) => choosesPage(name)),
    isAddressed: operation.path.endsWith("}"),
  };

  const known = apiRows(output);
  const lists = known ? [inBody(known)] : untypedHolders(body, unwrap);
  const about = lists.findLast((list) => fieldsAround(body, list).every((field) => isAroundRows(body, field)));
  const list = about ?? (known && inBody(known));
  const fields = list ? fieldsAround(body, list) : [...fieldsAround(body, unwrap), ...fieldsOf(body, unwrap)];
  const pathsOf = (...roles: Field["role"][]) =>
    sorted(fields.filter(({ role }) => roles.includes(role)).map(({ path }) => path));
  const shown = (paths: FieldPath[]) => nonEmpty(sorted(paths.filter((path) => isShown(body, path)).map(inData)));
  const firstOf = (role: Role, type: RegExp) => pathsOf(role).find((path) => mayBe(type, body, path));
  const isUnknown = !output.named && isUndescribed(operation, output);

  const cursors = pathsOf("cursor").filter((path) => isNextCursor(path.at(-1) ?? ""));
  const declaredNext = nonEmpty([...pathsOf("next"), ...cursors]);
  const next = declaredNext ?? (paginate && USUAL_NEXT);
  const flag = pathsOf("more").find(
    (path) => mayBe(/boolean/, body, path) && meansMore(path.at(-1) ?? "") !== undefined,
  );
  const total = firstOf("total", /integer|number/) ?? firstOf("total", /string/);
  const given = [paginate?.more, paginate?.next && "field" in paginate.next ? paginate.next.field : undefined];
  const followed = [...given, ...((isUnknown || output.named) && next ? next : [])].filter(
    (path) => path !== undefined,
  );
  // A model that reads one of these can tell for itself whether rows remain.
  const isTold = entry.text === undefined && [flag, total, ...(next ?? [])].some((path) => path && isShown(body, path));

  const listing = defined<Listing>({
    about: about && nonEmpty(inData(about)),
    possibleRows: known ? undefined : nonEmpty(sorted(lists.map(inData))),
    undescribed: (!known && isUnknown) || undefined,
    pagingFields: shown([...pathsOf(...PAGING), ...followed]),
    pagingArguments: nonEmpty(args),
    shownTotals: paginate && shown(pathsOf("total", "pages")),
    ...((paginate || (effect === "read" && (known || isUnknown || lists.length > 0) && !isTold)) && {
      total,
      next: paginate || about ? next : undefined,
      previous: paginate && (firstOf("previous", /string/) ?? ["previous"]),
      more: flag && !paginate?.more ? { path: flag, values: [meansMore(flag.at(-1) ?? "") ?? true] } : undefined,
      size: pageSize(planning),
    }),
  });
  return Object.keys(listing).length > 0 ? listing : undefined;
}

/** The first input that is named like a page's size, and that has a value in every call or is the model's to give. */
function pageSize({ inputs }: LatePlanning): Listing["size"] {
  const isSize = ({ to }: { to: Target }) => /^(query|body)$/.test(to[0]) && isPageSize(to.at(-1) ?? "");
  const numberOf = (value: unknown) => (/^[1-9]\d*$/.test(String(value)) ? Number(value) : undefined);
  const sizes = [...inputs.placements, ...(hiddenDefaults(inputs, []) ?? [])].filter(isSize).map((each) => {
    if (!("arg" in each)) return { value: numberOf("value" in each && each.value) };
    const schema = inputs.input.properties?.[each.arg];
    return { arg: each.arg, value: numberOf(schema?.default ?? schema?.serverDefault) };
  });
  const size = sizes.find(({ value }) => value) ?? sizes.find(({ arg }) => arg);
  return size && defined(size);
}

/** Each once, the shallowest first, so that a spec that only reorders changes nothing. */
function sorted(paths: FieldPath[]): FieldPath[] {
  const byText = new Map(paths.map((path) => [`${path.length} ${formatPath(path)}`, path]));
  return [...byText.keys()].sort().map((text) => byText.get(text) as FieldPath);
}

function pagingArguments({ placements, input }: PlannedInputs): string[] {
  const names = placements.flatMap((placed) => {
    if (!("arg" in placed) || input.properties?.[placed.arg]?.format?.startsWith("date")) return [];
    return choosesPage(placed.to.at(-1) ?? "") || choosesPage(placed.arg) ? placed.arg : [];
  });
  return [...new Set(names)].sort();
}

const isShown = ({ named }: Body, path: FieldPath) =>
  named.some((each) => startsWith(each.path, path) || (each.isSubtree && startsWith(path, each.path)));

const isAroundRows = (body: Body, { path, role }: Field) => role !== undefined || !isShown(body, path);

/** A fault in a part of the spec that the tool does not show must not fail it. */
const variantsAt = ({ roots }: Body, path: FieldPath) =>
  tryRead(() => schemasAt(roots, path).flatMap(intendedVariants)) ?? [];

const mayBe = (wanted: RegExp, body: Body, path: FieldPath) =>
  variantsAt(body, path).some(({ type }) => !type || wanted.test(type));

/** Under `output: all`: whether the data may have a list that the spec does not declare. */
function isUndescribed(operation: Operation, { roots, response }: PlannedOutput): boolean {
  if (responsesOf(operation).length === 0) return !response?.format;
  return throughLists(roots).some(
    ({ type = "object", properties, additional }) =>
      type === "object" && (additional || properties.size === 0 || [...properties.values()].some(isUntyped)),
  );
}

const isUntyped = (schema: Schema) => throughLists([schema]).some(({ type }) => !type);

/** The named fields that have fields, and that the spec calls neither a list nor an object. The deepest come last. */
function untypedHolders({ roots, named }: Body, unwrap: FieldPath): FieldPath[] {
  const holders = named.flatMap(({ path, isSubtree }) =>
    path.map((_, depth) => path.slice(0, isSubtree ? depth + 1 : depth)),
  );
  return sorted(holders).filter((path) => path.length > unwrap.length && schemasAt(roots, path).some(isUntyped));
}

/** The fields of each object on the way to a list. */
const fieldsAround = (body: Body, list: FieldPath) =>
  list.flatMap((key, depth) => fieldsOf(body, list.slice(0, depth), key));

/** The fields of an object, but for the one that leads to its rows. Those of a record have no role, unless as a cursor. */
function fieldsOf(body: Body, holder: FieldPath, rowsKey = ""): Field[] {
  if (holder.some((_, depth) => isList(body, holder.slice(0, depth))) || isList(body, holder)) return [];
  const keys = keysAt(body, holder).filter((key) => key !== rowsKey);
  const fields = keys.flatMap((key) =>
    opened(body, [...holder, key], countsRows(key, rowsKey) ? "total" : roleOf(key)),
  );
  const has = (...roles: Field["role"][]) => fields.some(({ role }) => roles.includes(role));
  const hasNothingElse = fields.every(({ role }) => AROUND_ROWS.includes(role));
  const isOneOfMany = body.isAddressed && !isWrapping(rowsKey) && !keys.some((key) => countsRows(key, rowsKey));
  const isPage = !has("id") && (body.isPaged || has(...LEADS_ON) || (hasNothingElse && !isOneOfMany));
  // Beside `data` and a cursor, even a field with no known name, such as `query`, is about the call.
  const isPlainly = isPage && isWrapping(rowsKey) && (has(...LEADS_ON) || (has("position") && has("size", "total")));
  const allowed: unknown[] = isPage ? AROUND_ROWS : LEADS_ON;
  return fields.map(({ path, role }) => {
    if (allowed.includes(role)) return { path, role };
    return { path, role: isPlainly && isShown(body, path) && !isList(body, path) ? "note" : undefined };
  });
}

const isList = ({ roots }: Body, path: FieldPath) => tryRead(() => isListOnly(schemasAt(roots, path)));

/** The keys that the spec declares or the whitelist names. */
function keysAt({ roots, named }: Body, holder: FieldPath): string[] {
  const declared = tryRead(() => specTree.keys(schemasAt(roots, holder))) ?? [];
  const below = named.flatMap(({ path }) => (startsWith(path, holder) && path[holder.length]) || []);
  return [...new Set([...declared, ...below])];
}

/** As `total_orders` and `orderCount` do of `orders`. */
function countsRows(key: string, rowsKey: string): boolean {
  const counted = wordsOf(key).replace(/\b(total|count|num|number of)\b/g, "");
  return roleOf(key) === "tally" && [counted.trim(), `${counted.trim()}s`].includes(wordsOf(rowsKey));
}

/** A field, or the fields inside it if it groups them. Its type may show that its name misleads. */
function opened(body: Body, path: FieldPath, role: Role | undefined, depth = 0): Field[] {
  if (role === "group" || PAGING.includes(role)) {
    if (isList(body, path))
      return [linkIn(body, path) ?? { path, role: role === "group" || role === "cursor" ? role : undefined }];
    if (variantsAt(body, path).some(({ constraints }) => constraints.format?.startsWith("date")))
      return [{ path, role: undefined }];
    const keys = depth < MAX_GROUP_DEPTH ? keysAt(body, path) : [];
    const inner = (key: string) => (STANDS_FOR_PARENT.test(key) ? role : (roleOf(key) ?? "note"));
    if (keys.length > 0) return keys.flatMap((key) => opened(body, [...path, key], inner(key), depth + 1));
  }
  // A status that is text is a record's, unless the spec says which of its values means success.
  const isOwnStatus =
    role === "status" &&
    !variantsAt(body, path).some(({ type }) => type === "integer") &&
    !tryRead(() => schemasAt(body.roots, path).some(successValuesOf));
  return [{ path, role: isOwnStatus ? undefined : role }];
}

/** The URL in a list of relations, one of which may be `next`. */
function linkIn(body: Body, list: FieldPath): Field | undefined {
  const keys = keysAt(body, list);
  const url = URL_KEYS.find((key) => keys.includes(key));
  return url && RELATION_KEYS.some((key) => keys.includes(key)) ? { path: [...list, url], role: "next" } : undefined;
}
