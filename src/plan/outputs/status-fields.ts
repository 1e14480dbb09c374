// The fields in which an API says that a 2xx has failed, and that are judged because `output` withholds them.

import type { FieldPath, StatusFields } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { tryRead } from "../../spec/node.js";
import { declares, variantsOf } from "../../spec/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { roleOf } from "../vocabulary.js";
import type { FailurePlanning } from "./failures.js";
import { responsesOf, successesOf } from "./response.js";
import { schemasAt } from "./selection.js";

export function planStatusFields(planning: FailurePlanning): StatusFields | undefined {
  const { entry, settings } = planning;
  // A condition on a field decides in this rule's place.
  const named = Object.keys({ ...settings.okWhen, ...settings.failWhen, ...entry.okWhen, ...entry.failWhen });
  const isFree = (path: FieldPath) => !named.some((name) => `${name}.`.startsWith(`${formatPath(path)}.`));
  const { flags = [], errors = [] } = tryRead(() => candidatesOf(planning)) ?? {};
  const fields = defined({ flags: nonEmpty(flags.filter(isFree)), errors: nonEmpty(errors.filter(isFree)) });
  return fields.flags || fields.errors ? fields : undefined;
}

function candidatesOf(planning: FailurePlanning): StatusFields {
  const { operation } = planning;
  const roots = responsesOf(operation);
  const stream = successesOf(operation).bodies.find(({ shape }) => shape() === "lines");
  if (stream) {
    const holder = stream.events === "jsonEvents" ? ["data"] : [];
    const isData = (path: FieldPath) =>
      isShown(path, planning) && (planning.selection || declares(schemasAt(roots, holder), path.at(-1) ?? ""));
    const paths = stream.events === "textEvents" ? [] : ["error", "errors"].map((key) => [...holder, key]);
    return { errors: paths.filter((path) => !isData(path)) };
  }

  const fields = variantsOf(roots).flatMap(({ properties }) => [...properties]);
  const keysOf = (isNamed: (key: string) => boolean, types: RegExp) => {
    const found = fields.filter(
      ([key, schema]) => isNamed(key) && schema.variants.some(({ type = "" }) => types.test(type)),
    );
    return [...new Set(found.map(([key]) => key))]
      .sort()
      .map((key) => [key])
      .filter((path) => !isShown(path, planning));
  };
  return {
    flags: keysOf((key) => roleOf(key) === "flag", /boolean/),
    errors: keysOf((key) => /^errors$/i.test(key), /array|boolean/),
  };
}

/** Whether `output` keeps any of this field of the body. */
function isShown(path: FieldPath, { entry, selection, unwrap }: FailurePlanning): boolean {
  if (unwrap) return unwrap[0] === path[0];
  const kept = path.reduce((node, key) => (node?.isSubtree ? node : node?.children.get(key)), selection);
  return entry.output === "all" || kept !== undefined;
}
