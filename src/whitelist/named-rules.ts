// `input` and `output` may be a map of name → rules, or a list of names and such maps.

type RuleMap<Rules> = Record<string, Rules | null>;

export interface NamedRules<Rules> {
  name: string;
  rules: Partial<Rules>;
  /** Where it stands, inside `input` or `output`. */
  keys: (string | number)[];
}

/** `all` and `none` name nothing. */
export function namedRules<Rules>(
  written: string | RuleMap<Rules> | (string | RuleMap<Rules>)[] | null | undefined,
): NamedRules<Rules>[] {
  const inMap = (map: RuleMap<Rules>, at: number[]) =>
    Object.entries(map).map(([name, rules]) => ({ name, rules: rules ?? {}, keys: [...at, name] }));
  if (!written || typeof written === "string") return [];
  if (!Array.isArray(written)) return inMap(written, []);
  return written.flatMap((item, index): NamedRules<Rules>[] =>
    typeof item === "string" ? [{ name: item, rules: {}, keys: [index] }] : inMap(item, [index]),
  );
}
