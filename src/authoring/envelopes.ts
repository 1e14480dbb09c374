// The `okWhen` and `unwrap` of an API that wraps its answers.
import { envelopeOf } from "../plan/outputs/envelope.js";
import { structuredSchemas, successesOf } from "../plan/outputs/response.js";
import { followPath, tokenize } from "../plan/paths.js";
import { specTree } from "../plan/spec-tree.js";
import { groupBy } from "../runtime/maps.js";
import { formatPath } from "../runtime/paths.js";
import { tryRead } from "../spec/node.js";
import type { Operation } from "../spec/types.js";
import type { ApiSettings, ToolEntry } from "../whitelist/schema.js";
import { comment, pair } from "./yaml-lines.js";

const bodiesOf = (operation: Operation) => tryRead(() => structuredSchemas(successesOf(operation))) ?? [];

/** The value that more than half of `total` have. */
function usual<Item>(items: Item[], keyOf: (item: Item) => unknown, total: number): Item[] {
  const groups = [...groupBy(items, keyOf).values()];
  return groups.find(({ length }) => length * 2 > total) ?? [];
}

/** An API's keys, where most of its answers have one envelope. */
export function envelopeLines(operations: Operation[]): string[] {
  const answers = operations.map(bodiesOf).filter(({ length }) => length > 0);
  const envelopes = answers.flatMap((bodies) => tryRead(() => envelopeOf(bodies)) ?? []);
  const wrapped = usual(envelopes, ({ field }) => field, answers.length);
  const field = wrapped[0]?.field;
  if (field === undefined) return [];
  const successes = new Map(wrapped.flatMap(({ ok }) => (ok ? [[JSON.stringify(ok), ok]] : [])));
  const [ok] = successes.size === 1 ? successes.values() : [];
  const data = usual(wrapped, (envelope) => envelope.data, wrapped.length)[0]?.data;
  const okWhen = (values: unknown) => pair("okWhen", { [formatPath([field])]: values });
  // Unwrapping drops the status, so without `okWhen` it would hide a failure.
  if (!ok)
    return [...comment(`A 200 may hold a failure. Give the values of ${field} that mean success:`), `# ${okWhen([0])}`];
  return [
    ...comment(`A 200 may hold a failure, which any other value of ${field} tells.`),
    okWhen(ok),
    ...(data ? [pair("unwrap", formatPath([data]))] : []),
  ];
}

/** What an entry must say if its operation lacks the envelope that its API is set to expect. */
export function envelopeKeys(
  operation: Operation,
  { unwrap, okWhen }: ApiSettings,
): Pick<ToolEntry, "unwrap" | "okWhen"> {
  const bodies = bodiesOf(operation);
  const lacks = (path: string) => bodies.length > 0 && !tryRead(() => followPath(tokenize(path), bodies, specTree));
  return {
    ...(unwrap && lacks(unwrap) && { unwrap: false }),
    ...(Object.keys(okWhen ?? {}).some(lacks) && { okWhen: {} }),
  };
}
