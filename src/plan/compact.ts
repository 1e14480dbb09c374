// Plans are compared and printed, so they hold no key without a value, no empty list and no repeat.

export function defined<T extends object>(object: T): T {
  const kept = {} as T;
  for (const key in object) if (object[key] !== undefined) kept[key] = object[key];
  return kept;
}

export const nonEmpty = <T>(list: T[] | undefined) => (list?.length ? list : undefined);

/** One item for each key, in the order in which the keys first appear. */
export const uniqueBy = <T>(list: T[], keyOf: (item: T) => unknown = JSON.stringify): T[] =>
  list.length < 2 ? [...list] : [...new Map(list.map((item) => [keyOf(item), item])).values()];
