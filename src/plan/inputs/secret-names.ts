import { isSecretName } from "../../runtime/sensitive.js";
import { nonEmpty } from "../compact.js";
import type { Reach, SharedSchemas, ValueSchema } from "../types.js";
import { alternativesOf, schemasWithin } from "../values/alternatives.js";

/** Inputs that hold a secret though their names do not say so: the spec marks them, or `as` has renamed them. */
export function secretNamesOf({ input, request }: Reach, shared: SharedSchemas): string[] | undefined {
  const isMarked = (schema: ValueSchema) =>
    schema.sensitive || alternativesOf(schema, shared).some(({ sensitive }) => sensitive);
  const marked = [...schemasWithin(input, shared)].flatMap(({ properties = {} }) =>
    Object.keys(properties).filter((name) => isMarked(properties[name] as ValueSchema)),
  );
  const renamed = (request.inputs ?? []).flatMap((placement) => {
    const sentAs = String(placement.to.at(-1));
    return "arg" in placement && placement.arg !== sentAs && isSecretName(sentAs) ? placement.arg : [];
  });
  return nonEmpty([...new Set([...marked, ...renamed])].filter((name) => !isSecretName(name)));
}
