// Compares what two projections keep and, where both keep a whole subtree, the fields that the spec puts in it.

import type { Reach, ValueSchema } from "../../plan/types.js";
import { ANY_VALUE } from "../../plan/values/alternatives.js";
import type { Fields, Projection } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { bodyProjection, unwrappedPath } from "../api-names.js";
import { dataAt, keptBy, outputPaths } from "../projection.js";
import { sideBySide } from "../sets.js";
import { ANY_KEY, alternativeText, formatPattern, kindOf, type ValueReader, valueText } from "../values.js";
import type { Compare } from "./comparisons.js";
import type { SchemaRules } from "./schema-graph.js";

/** Those of these alternatives, or of their items, that are objects or may be. */
const structures = (alternatives: ValueSchema[], read: ValueReader) =>
  read
    .leaves(alternatives)
    .filter((alternative) => ["object", "any"].includes(kindOf(alternative)))
    .map(alternativeText);

export const subtreeRules: SchemaRules = {
  value(old, now, { lost, gained }, { report, readOld, readNew }) {
    if (lost.length + gained.length === 0) return;
    const [before, after] = [structures(lost, readOld), structures(gained, readNew)];
    if (after.length > 0) report("subtree-form-added", { after });
    if (before.length > 0) report("subtree-form-removed", { before });
    if (before.length + after.length > 0) return;
    report("output-type-changed", { before: valueText(old), after: valueText(now) });
  },

  alternative(old, now, { report, descend }) {
    const fieldsOf = ({ properties, additional }: ValueSchema) => ({
      ...properties,
      ...(additional && { [ANY_KEY]: additional }),
    });
    for (const [key, before, after] of sideBySide<ValueSchema>(fieldsOf(old), fieldsOf(now))) {
      if (before && after) descend(before, after, key);
      else report(after ? "subtree-field-added" : "subtree-field-removed", {}, key);
    }
    const item = ({ prefixItems, items = ANY_VALUE }: ValueSchema) =>
      prefixItems ? { anyOf: [...prefixItems, items] } : items;
    if (old.type === "array") descend(item(old), item(now));
  },
};

const asOne = (schemas: ValueSchema[]) => (schemas.length > 1 ? { anyOf: schemas } : (schemas[0] ?? ANY_VALUE));

/** The whole body is compared, so that moving a key into `unwrap` changes nothing. */
export const compareOutput: Compare<Reach["output"]> = (_old, _now, diff) => {
  const { readOld, readNew, outputSchemas, report } = diff;
  const asWritten = (path: string[]) => unwrappedPath(diff.now, path) ?? path;
  function schemasAt(reach: Reach, read: ValueReader, path: string[]) {
    const inside = unwrappedPath(reach, path);
    return inside ? dataAt(reach, read, inside) : [];
  }

  function compare(path: string[], before: Projection, after: Projection) {
    const [old, now] = [keptBy(before), keptBy(after)];
    const subject = formatPath(asWritten(path));
    const is = now.whole ? schemasAt(diff.now, readNew, path) : [];
    if (old.whole && now.whole) {
      outputSchemas(asOne(schemasAt(diff.old, readOld, path)), asOne(is), asWritten(path), (rule, values, at) =>
        report(rule, { ...values, subject: formatPattern(at) }),
      );
    } else if (now.whole) {
      const names = new Set(readNew.leaves(is).flatMap(({ properties = {} }) => Object.keys(properties)));
      report("output-opened", {
        subject,
        after: names.size > 0 ? [...names].sort() : { words: "whatever it holds" },
      });
    } else if (old.whole) report("output-closed", { subject, after: outputPaths(after, asWritten(path)) });

    if (old.whole || now.whole) return;

    if (old.types.length > 0 && now.types.length > 0) {
      if (old.types.join() !== now.types.join()) {
        report("output-type-changed", { subject, before: old.types.join(" or "), after: now.types.join(" or ") });
      }
    } else if (now.types.length > 0) report("output-added", { subject });
    else if (old.types.length > 0) report("output-removed", { subject });

    for (const [key, oldField = [], newField = []] of sideBySide<Fields[string]>(old.fields, now.fields)) {
      compare([...path, key], oldField, newField);
    }
  }
  compare([], bodyProjection(diff.old), bodyProjection(diff.now));
};
