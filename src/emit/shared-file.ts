import layout from "../../templates/code/shared-schemas.ts.hbs";
import type { SharedSchemas } from "../plan/types.js";
import { print } from "./code.js";
import { sharedName } from "./names.js";
import { Scope } from "./scope.js";
import { typeText } from "./types.js";
import { SCHEMA_MODULE, zodCode } from "./zod.js";

/** A type for every shared schema, and a validator for those that tools use, directly or through one another. */
export function sharedFile(schemas: SharedSchemas, usedByTools: Iterable<string>, header: string): string {
  const keys = Object.keys(schemas).sort();
  const scope = new Scope(keys.map(sharedName));
  for (const key of usedByTools) scope.sharedValidator(key);

  const validators = new Map<string, object>();
  // The set grows while it is walked, as one validator names another.
  for (const key of scope.validators) {
    const schema = schemas[key];
    if (!schema) throw new Error(`A plan refers to a shared schema that it lacks: ${key}`);
    const code = print([zodCode(schema, scope), ","], "  ");
    validators.set(key, { code, z: scope.zod, shared: scope.import(SCHEMA_MODULE, "shared") });
  }
  const declarations = keys.map((key) => ({
    name: sharedName(key),
    type: typeText(schemas[key] ?? {}, scope),
    validator: validators.get(key),
  }));
  return layout({ header, imports: scope.importLines(), declarations });
}
