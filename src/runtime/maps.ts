interface Keyed<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: NoInfer<Value>): unknown;
}

/** The value at a key of a Map, WeakMap or LRU cache, made and stored if there is none. */
export function getOrInsert<Key, Value extends {}>(map: Keyed<Key, Value>, key: Key, make: (key: Key) => Value): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make(key);
  map.set(key, made);
  return made;
}

/** Options for an LRU cache of this many entries. Its own `max` would allocate every slot at once. */
export const atMost = (entries: number) => ({ maxSize: entries, sizeCalculation: () => 1 });

/** One item for each key, in the order in which the keys first appear. */
export const uniqueBy = <T>(list: T[], keyOf: (item: T) => unknown = JSON.stringify): T[] =>
  list.length < 2 ? [...list] : [...new Map(list.map((item) => [keyOf(item), item])).values()];

/** These items and all that they lead to, each once, nearest first. */
export function reachable<T>(roots: Iterable<T>, next: (item: T) => Iterable<T>): T[] {
  const all = new Set(roots);
  for (const item of all) for (const other of next(item)) all.add(other);
  return [...all];
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

const FIRST_SWEEP_SIZE = 1000;

/** Drops its spent entries whenever it has doubled, since base URLs and credentials may differ for every user. */
export class SweptMap<Value> extends Map<string, Value> {
  readonly #isSpent: (value: Value) => boolean;
  #sweepAt = FIRST_SWEEP_SIZE;

  constructor(isSpent: (value: Value) => boolean) {
    super();
    this.#isSpent = isSpent;
  }

  override set(key: string, value: Value): this {
    if (this.size >= this.#sweepAt) {
      for (const [old, kept] of this) if (this.#isSpent(kept)) this.delete(old);
      this.#sweepAt = Math.max(FIRST_SWEEP_SIZE, this.size * 2);
    }
    return super.set(key, value);
  }
}
