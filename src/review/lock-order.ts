// Sorts the lists of a reach whose order means nothing, so that a spec that only reorders leaves the lock as it is.

import type { Reach, SharedSchemas, ValueSchema } from "../plan/types.js";
import type { Fields, Placement, Projection } from "../runtime/descriptor.js";
import { startsWith } from "../runtime/paths.js";
import { mapValues } from "./sets.js";
import { byText, oneLineJson } from "./stable-json.js";

function sorted<Item>(list: Item[] | undefined, keyOf: (item: Item) => string = oneLineJson): Item[] | undefined {
  if (!list || list.length < 2) return list;
  const keyed = list.map((item) => ({ item, key: keyOf(item) }));
  return keyed.sort((a, b) => byText(a.key, b.key)).map(({ item }) => item);
}

export function orderedSchema(given: ValueSchema): ValueSchema {
  const schema = { ...given };
  if (given.required) schema.required = given.required.toSorted();
  if (given.without) schema.without = given.without.toSorted();
  if (given.patterns) schema.patterns = given.patterns.toSorted();
  if (given.enum) schema.enum = sorted(given.enum);
  if (given.anyOf) schema.anyOf = sorted(given.anyOf.map(orderedSchema));
  if (given.properties) schema.properties = mapValues(given.properties, orderedSchema);
  if (given.prefixItems) schema.prefixItems = given.prefixItems.map(orderedSchema);
  if (given.items) schema.items = orderedSchema(given.items);
  if (given.additional) schema.additional = orderedSchema(given.additional);
  if (given.together) {
    schema.together = sorted(
      given.together.map((each) => mapValues(each, (paths) => sorted(paths) ?? []) as typeof each),
    );
  }
  return schema;
}

export const orderedSchemas = (schemas: SharedSchemas) => mapValues(schemas, orderedSchema);

function orderedProjection<Kept extends Projection>(kept: Kept): Kept {
  if (typeof kept === "string") return kept;
  return (
    Array.isArray(kept) ? sorted(kept.map(orderedProjection)) : mapValues(kept as Fields, orderedProjection)
  ) as Kept;
}

/** Placements apply in order, so each stays after those that fill a place in or around its own, or its source. */
function orderedPlacements(placements: Placement[]): Placement[] | undefined {
  const placesOf = (each: Placement) => ("sameAs" in each ? [each.to, each.sameAs] : [each.to]);
  const overlap = (one: Placement, other: Placement) =>
    placesOf(one).some((a) => placesOf(other).some((b) => startsWith(a, b) || startsWith(b, a)));
  const rounds = new Map<Placement, number>();
  for (const placement of placements) {
    let round = 0;
    for (const [earlier, its] of rounds) if (its >= round && overlap(earlier, placement)) round = its + 1;
    rounds.set(placement, round);
  }
  return sorted(placements, (each) => `${String(rounds.get(each)).padStart(4)} ${each.to.join(" ")}`);
}

export function orderedReach(reach: Reach): Reach {
  const { request, input, data, output, merge } = reach;
  const orderedRequest = ({ inputs, parameters, ...rest }: Reach["request"]) => ({
    ...rest,
    inputs: inputs && orderedPlacements(inputs),
    parameters: sorted(parameters),
  });
  return {
    ...reach,
    request: orderedRequest(request),
    input: orderedSchema(input),
    data: data && orderedSchema(data),
    output: typeof output === "string" ? output : orderedProjection(output),
    merge: merge && {
      ...merge,
      request: orderedRequest(merge.request),
      fields: merge.fields.toSorted(),
      readOnly: sorted(merge.readOnly),
    },
    hiddenDefaults: sorted(reach.hiddenDefaults),
    scopes: sorted(reach.scopes),
    shownInFailures: sorted(reach.shownInFailures),
    withheldInFailures: sorted(reach.withheldInFailures),
    removedByOverlay: sorted(reach.removedByOverlay),
    unread: sorted(reach.unread),
    from: sorted(reach.from),
    linksFrom: sorted(reach.linksFrom),
    inputRules: sorted(reach.inputRules),
    timeBounds: sorted(reach.timeBounds),
  };
}
