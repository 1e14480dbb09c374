// `sameRow`: which values stand together, in an answer or in arguments.

import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { getOwn, isObject } from "../json.js";
import { EACH_KEY, isSamePath } from "../paths.js";

/** Any two or more of the arguments may be given, and a run remembers each such set. */
export const MAX_ROW_ARGUMENTS = 5;
/** Two lists in one row pair each item of one with each of the other. */
const MAX_PAIRS = 10_000;

function sharedLength(a: FieldPath, b: FieldPath): number {
  const differs = a.findIndex((key, at) => key !== b[at]);
  return differs < 0 ? a.length : differs;
}

/** The values at `paths`, joined row by row. A missing one is undefined. Gives nothing if there are too many. */
export function rowsOf(data: unknown, paths: FieldPath[]): unknown[][] | undefined {
  const join = (value: unknown, columns: number[], depth: number): unknown[][] => {
    if (Array.isArray(value) && value.length > 0) return value.flatMap((item) => join(item, columns, depth));
    const keys = columns.map((column) => paths[column]?.[depth]);
    const here = paths.map((path, column) => {
      const endsHere = columns.includes(column) && path.length === depth;
      return endsHere && !Array.isArray(value) ? value : undefined;
    });
    let rows = [here];
    for (const key of new Set(keys.filter((each) => each !== undefined))) {
      const within = columns.filter((_, at) => keys[at] === key);
      const inner = key === EACH_KEY && isObject(value) ? Object.values(value) : getOwn(value, key);
      const below = join(inner, within, depth + 1);
      if (Math.min(rows.length, below.length) > 1 && rows.length * below.length > MAX_PAIRS) throw new RangeError();
      rows = rows.flatMap((row) => below.map((other) => row.map((own, at) => (within.includes(at) ? other[at] : own))));
    }
    return rows;
  };
  try {
    return join(data, [...paths.keys()], 0);
  } catch {
    return undefined;
  }
}

/** Each set of two or more of the `sameRow` arguments, with a `tool` and the `paths` at which it returns them. */
export function rowSourcesOf({ sameRow = [], from = [] }: Pick<ToolDescriptor, "sameRow" | "from">) {
  const named = from.filter((source) => "tool" in source);
  const subsets = combinations(sameRow.map((arg) => [[], [arg]])).map((taken) => taken.flat());
  return [...new Set(named.map(({ tool }) => tool))].flatMap((tool) =>
    subsets
      .filter((args) => args.length > 1)
      .flatMap((args) => {
        const choices = args.map((arg) =>
          named.filter((source) => source.tool === tool && isSamePath(source.arg, arg)).map(({ path }) => path),
        );
        return neighbours(choices).map((paths) => ({ args, tool, paths }));
      }),
  );
}

/** Every way to take one item from each list. */
const combinations = <T>(lists: T[][]) =>
  lists.reduce<T[][]>((sets, items) => sets.flatMap((set) => items.map((item) => [...set, item])), [[]]);

/** One path from each list, each with its closest partners: `old.name` goes with `old.space`, and not `new.space`. */
function neighbours(choices: FieldPath[][]): FieldPath[][] {
  const isClosest = (path: FieldPath, partner: FieldPath, others: FieldPath[] = []) =>
    others.every((other) => sharedLength(path, other) <= sharedLength(path, partner));
  return combinations(choices).filter((paths) =>
    paths.every((path) => paths.every((partner, at) => isClosest(path, partner, choices[at]))),
  );
}
