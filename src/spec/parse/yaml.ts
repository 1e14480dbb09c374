import * as yaml from "js-yaml";
import {
  type Container,
  faultsIn,
  isContainer,
  noteFault,
  noteRepeat,
  type Offsets,
  PROSE_KEYS,
  setEntry,
} from "./entries.js";

const MAX_YAML_DEPTH = 200;
/** Values that aliases may add, beyond one for each character of the file. */
const MAX_ALIASED_VALUES = 5_000_000;
// YAML takes a no-break space for a letter. One that was meant as a space ends up in a key, or makes text of an entry.
const NO_BREAK_SPACE_IN_KEY = /^-?\u00a0|:\u00a0|\u00a0$/;
const NO_BREAK_SPACE_IN_VALUE = /^(-|[\w$-]+:|true|false)?\u00a0/;

/** A scalar that does not print as it was typed. As a key, it is the typed text. */
class SpelledScalar {
  readonly value: unknown;
  readonly spelling: string;
  readonly [Symbol.toStringTag] = "SpelledScalar";

  constructor(value: unknown, spelling: string) {
    this.value = value;
    this.spelling = spelling;
  }

  toString() {
    return this.spelling;
  }
}

const { types } = yaml as unknown as { types: Record<"null" | "bool" | "int" | "float" | "merge", yaml.Type> };

const keepingSpelling = (name: keyof typeof types) =>
  new yaml.Type(`tag:yaml.org,2002:${name}`, {
    kind: "scalar",
    resolve: (text) => types[name].resolve(text),
    construct(text) {
      const value = types[name].construct(text);
      return !text || String(value) === text ? value : new SpelledScalar(value, text);
    },
  });

// YAML 1.2's core schema, which leaves unquoted dates as text. Merge keys are not part of it, but specs use them.
const schema = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [...(["null", "bool", "int", "float"] as const).map(keepingSpelling), types.merge],
});
const OPTIONS = { schema, maxDepth: MAX_YAML_DEPTH };

export function parseYaml(text: string): unknown {
  try {
    return finish(yaml.load(text, OPTIONS), text);
  } catch (error) {
    if ((error as yaml.YAMLException).reason !== "duplicated mapping key") throw error;
    return parseYamlWithOffsets(text);
  }
}

/** Slower than `parseYaml`, since it follows the parser from node to node. That also finds each repeated key. */
export function parseYamlWithOffsets(text: string, offsets?: Offsets): unknown {
  type KeyValue = { key: string; offset: number; value?: unknown };
  const open: { start: number; entries: KeyValue[] }[] = [];
  const maps: [Container, KeyValue[]][] = [];
  const colon = /\s*:/y;

  const listener = (event: string, { position, result }: yaml.State) => {
    if (event === "open") return void open.push({ start: position, entries: [] });
    const { start = 0, entries = [] } = open.pop() ?? {};
    const isCollection = isContainer(result) && !(result instanceof SpelledScalar);
    if (isCollection && !Array.isArray(result) && entries.length > 0) maps.push([result, entries]);
    if (isCollection && offsets && !offsets.has(result))
      offsets.set(result, { start, keys: new Map(entries.map(({ key, offset }) => [key, offset])) });

    const siblings = open.at(-1)?.entries ?? [];
    const last = siblings.at(-1);
    colon.lastIndex = position;
    if (!isCollection && colon.test(text)) siblings.push({ key: String(result), offset: start });
    else if (last) last.value = result;
  };
  const data = finish(yaml.load(text, { ...OPTIONS, json: true, listener }), text);
  // Values are compared only now, when their aliases are known not to expand without end.
  for (const [map, entries] of maps) {
    const values = new Map<string, unknown>();
    for (const { key, value } of entries.filter((entry) => entry.key !== "<<")) {
      if (values.has(key)) noteRepeat(map, key, values.get(key), value);
      values.set(key, value);
    }
    const merged = entries.flatMap(({ key, value }) => (key === "<<" ? value : [])).filter(isContainer);
    for (const [key, fault] of merged.flatMap((source) => [...(faultsIn(source) ?? [])]))
      if (!values.has(key)) noteFault(map, key, fault);
  }
  return data;
}

/** Takes note of spellings and misplaced no-break spaces, and enforces the limits. */
function finish(data: unknown, text: string): unknown {
  const hasNoBreakSpace = text.includes("\u00a0");
  let budget = text.length + MAX_ALIASED_VALUES;
  const visit = (container: Container, depth: number) => {
    if (depth > MAX_YAML_DEPTH)
      throw new Error(`it nests past the limit of ${MAX_YAML_DEPTH} levels, or an alias holds itself`);
    for (const key in container) {
      if (--budget < 0) throw new Error("its aliases expand past the limit of 5,000,000 values");
      const value = container[key];
      if (hasNoBreakSpace && isMisreadBySpace(key, value)) noteFault(container, key, "no-break space");
      if (value instanceof SpelledScalar) setEntry(container, key, value.value, value.spelling);
      else if (isContainer(value)) visit(value, depth + 1);
    }
  };
  if (data instanceof SpelledScalar) return data.value;
  if (hasNoBreakSpace && isMisreadBySpace("", data)) throw new Error("it has a misplaced no-break space");
  if (isContainer(data)) visit(data, 0);
  return data;
}

function isMisreadBySpace(key: string, value: unknown): boolean {
  if (isContainer(value)) return Object.keys(value).some((inner) => NO_BREAK_SPACE_IN_KEY.test(inner));
  return typeof value === "string" && !PROSE_KEYS.has(key) && NO_BREAK_SPACE_IN_VALUE.test(value);
}
