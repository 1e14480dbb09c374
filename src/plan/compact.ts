// Plans are compared and printed, so they hold no key without a value and no empty list.

export function defined<T extends object>(object: T): T {
  const kept = {} as T;
  for (const key in object) if (object[key] !== undefined) kept[key] = object[key];
  return kept;
}

export const nonEmpty = <T>(list: T[] | undefined) => (list?.length ? list : undefined);
