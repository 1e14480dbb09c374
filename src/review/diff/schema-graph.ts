// Compares two graphs of schemas by structure. Each pair of nodes is judged once, however many tools or cycles
// lead to it, and a tool then visits only the pairs that lead to a change.

import type { ValueSchema } from "../../plan/types.js";
import { itemsOf } from "../../plan/values/alternatives.js";
import { getOrInsert } from "../../runtime/maps.js";
import { orderedSchema } from "../lock-order.js";
import { pairBySignatures, type Side } from "../pairing.js";
import { oneLineJson } from "../stable-json.js";
import { kindOf, type Value, type ValueReader } from "../values.js";
import type { MessageValues, RuleId } from "./rules.js";

export interface Visit {
  /** Reports a change of this value, or of its field `key`. */
  report(rule: RuleId, values: MessageValues, key?: string): void;
  /** Compares two schemas below this one. A list's items have no key. */
  descend(old: ValueSchema, now: ValueSchema, key?: string): void;
  readOld: ValueReader;
  readNew: ValueReader;
}

/** What counts as a change, which differs between inputs and outputs. */
export interface SchemaRules {
  /** `lost` and `gained` are the alternatives with no counterpart. */
  value(old: Value, now: Value, unmatched: { lost: ValueSchema[]; gained: ValueSchema[] }, visit: Visit): void;
  alternative(old: ValueSchema, now: ValueSchema, visit: Visit): void;
}

interface SchemaPair {
  changes: { rule: RuleId; values: MessageValues; key: string | undefined }[];
  children: { pair: SchemaPair; key: string | undefined }[];
  parents: SchemaPair[];
  leadsToChange: boolean;
}

type PathReport = (rule: RuleId, values: MessageValues, path: string[]) => void;

/** What pairs an old union's members with the new one's, the strictest first. */
const SIGNATURES: ((alternative: ValueSchema, read: ValueReader) => unknown)[] = [
  (alternative) => orderedSchema(JSON.parse(JSON.stringify(alternative, withoutProse))),
  (alternative, read) => outline(alternative, read, 2),
  (alternative, read) => outline(alternative, read, 1),
  (alternative, read) => [kindOf(alternative), discriminatorsOf(alternative, read), namesOf(alternative, read)],
  (alternative, read) => [kindOf(alternative), discriminatorsOf(alternative, read)],
  kindOf,
];

const withoutProse = (key: string, value: unknown) =>
  key === "description" && typeof value === "string" ? undefined : value;

const namesOf = (alternative: ValueSchema, read: ValueReader) =>
  [alternative, ...read.alternatives(itemsOf(alternative))].map(({ properties }) =>
    Object.keys(properties ?? {}).sort(),
  );

/** The fields that can hold one value only, as a discriminator does. */
export const discriminatorsOf = (alternative: ValueSchema, read: ValueReader) =>
  Object.fromEntries(
    Object.entries(alternative.properties ?? {}).flatMap(([key, field]) => {
      const { alternatives } = read.value(field);
      return alternatives.length === 1 && alternatives[0]?.enum?.length === 1 ? [[key, alternatives[0].enum]] : [];
    }),
  );

/** A schema cut off at this depth. */
function outline(alternative: ValueSchema, read: ValueReader, depth: number): unknown {
  const { properties, items, prefixItems: _tuple, additional, description: _text, ...limits } = alternative;
  if (depth === 1) return [limits, namesOf(alternative, read), discriminatorsOf(alternative, read), !additional];
  const below = (schema?: ValueSchema) =>
    schema &&
    read.value(schema).alternatives.map((inner) => [kindOf(inner), inner.enum, Object.keys(inner.properties ?? {})]);
  const fields = Object.entries(properties ?? {}).map(([key, field]) => [key, below(field)]);
  return [limits, Object.fromEntries(fields), below(items), below(additional)];
}

/** Reports each change once, at the shortest path that reaches it. */
export type GraphComparer = (old: ValueSchema, now: ValueSchema, rootPath: string[], report: PathReport) => void;

export function graphComparer(rules: SchemaRules, readOld: ValueReader, readNew: ValueReader): GraphComparer {
  const pending: (() => void)[] = [];
  const changed: SchemaPair[] = [];
  const signatures = SIGNATURES.map((signatureOf) => {
    const known = { old: new Map<ValueSchema, string>(), now: new Map<ValueSchema, string>() };
    return (alternative: ValueSchema, side: Side) =>
      getOrInsert(known[side], alternative, () =>
        oneLineJson(signatureOf(alternative, side === "old" ? readOld : readNew)),
      );
  });

  function link(parent: SchemaPair, pair: SchemaPair, key?: string) {
    parent.children.push({ pair, key });
    pair.parents.push(parent);
    if (pair.leadsToChange) changed.push(parent);
  }

  const visitOf = (pair: SchemaPair): Visit => ({
    readOld,
    readNew,
    descend: (old, now, key) => link(pair, valuePair(old, now), key),
    report(rule, values, key) {
      pair.changes.push({ rule, values, key });
      changed.push(pair);
    },
  });

  function oncePerPair(compare: (old: ValueSchema, now: ValueSchema, pair: SchemaPair) => void) {
    const pairs = new Map<ValueSchema, Map<ValueSchema, SchemaPair>>();
    return (old: ValueSchema, now: ValueSchema): SchemaPair => {
      const row = getOrInsert(pairs, old, () => new Map<ValueSchema, SchemaPair>());
      return getOrInsert(row, now, () => {
        const pair: SchemaPair = { changes: [], children: [], parents: [], leadsToChange: false };
        pending.push(() => compare(old, now, pair));
        return pair;
      });
    };
  }

  const alternativePair = oncePerPair((old, now, pair) => rules.alternative(old, now, visitOf(pair)));
  const valuePair = oncePerPair((oldSchema, newSchema, pair) => {
    const [old, now] = [readOld.value(oldSchema), readNew.value(newSchema)];
    const isUnion = old.alternatives.length > 1 || now.alternatives.length > 1;
    const { pairs, ...unmatched } = pairBySignatures(
      old.alternatives,
      now.alternatives,
      isUnion ? signatures : [kindOf],
    );
    rules.value(old, now, unmatched, visitOf(pair));
    for (const alternatives of pairs) link(pair, alternativePair(...alternatives));
  });

  return (old, now, rootPath, report) => {
    const root = valuePair(old, now);
    for (let next = pending.pop(); next; next = pending.pop()) next();
    for (let pair = changed.pop(); pair; pair = changed.pop()) {
      if (pair.leadsToChange) continue;
      pair.leadsToChange = true;
      for (const parent of pair.parents) changed.push(parent);
    }
    const below = (path: string[], key?: string) => (key === undefined ? path : [...path, key]);
    const paths = new Map<SchemaPair, string[]>();
    const arrive = (pair: SchemaPair, path: string[]) => {
      if (!pair.leadsToChange || paths.has(pair)) return;
      paths.set(pair, path);
      for (const child of pair.children) if (child.key === undefined) arrive(child.pair, path);
    };
    arrive(root, rootPath);
    for (const [pair, path] of paths) {
      for (const { rule, values, key } of pair.changes) report(rule, values, below(path, key));
      for (const child of pair.children) if (child.pair.leadsToChange) arrive(child.pair, below(path, child.key));
    }
  };
}
