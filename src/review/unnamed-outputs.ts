// The fields that reach the model although `output` does not name them.

import type { Reach } from "../plan/types.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { apiRows, formatPath, startsWith } from "../runtime/paths.js";
import { bodyPath, bodyProjection, keptPaths, unwrappedPath } from "./projection.js";

/** How each kind is shown, in words that follow its name, and what stops that. */
export const WAYS = {
  failure: {
    words: "in a failure",
    fix: "Give the tool an `errors` template for `4xx` that does not read `detail`.",
  },
  cursor: {
    words: "as a cursor",
    fix: "Leave the paging parameter out of `input`, or page by another field.",
  },
  overlay: {
    words: "although an overlay removes it from the spec",
    fix: "The API still sends it. Name the fields that the model needs in `output`, and no others.",
  },
};

export type Way = keyof typeof WAYS;

export interface UnnamedField {
  /** In the whole body, or a header's name. */
  path: FieldPath;
  isHeader?: true;
}

export type UnnamedOutput = UnnamedField & { way: Way };

/** What the notice of more rows tells the model to send back. A link gives only its paging parameters. */
export function cursorsOf(reach: Reach): UnnamedOutput[] {
  const { paginate, where = [] } = reach;
  if (!paginate?.params.some(({ arg }) => arg) || where.some((filter) => !("arg" in filter))) return [];
  const next = paginate.next ?? (paginate.style === "link" ? { header: "link" } : undefined);
  const way = "cursor";
  if (!next) return [];
  if ("field" in next) return [{ way, path: next.field }];
  if ("lastRow" in next) return [{ way, path: bodyPath(reach, [...(apiRows(reach) ?? []), ...next.lastRow]) }];
  const header: UnnamedOutput = { way, path: [next.header], isHeader: true };
  const links = next.header === "link" ? (reach.listing?.next ?? []) : [];
  return [header, ...links.map((path): UnnamedOutput => ({ way, path }))];
}

/** Whether `output` keeps the field at this path of the body, or some part of it. */
export const isKept = (reach: Reach, path: FieldPath) =>
  keptPaths(bodyProjection(reach)).some(
    (kept) => startsWith(kept.path, path) || (kept.whole && startsWith(path, kept.path)),
  );

export function unnamedOutputs(reach: Reach): UnnamedOutput[] {
  const { shownInFailures = [], removedByOverlay = [], outputHeaders = [] } = reach;
  const isNamed = ({ path, isHeader }: UnnamedOutput) =>
    isHeader ? outputHeaders.some((name) => name.toLowerCase() === path[0]) : isKept(reach, path);
  const inFailures = shownInFailures.map((path): UnnamedOutput => ({ way: "failure", path }));
  return [
    ...[...inFailures, ...cursorsOf(reach)].filter((each) => !isNamed(each)),
    ...removedByOverlay.map((path): UnnamedOutput => ({ way: "overlay", path })),
  ];
}

/** As `output` or `outputHeaders` would name it. */
export const unnamedText = (reach: Reach, { path, isHeader }: UnnamedField) =>
  isHeader ? `header ${path.join()}` : formatPath(unwrappedPath(reach, path) ?? path) || "*";
