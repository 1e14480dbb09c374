// What the page's search matches globs against: all that `who` does, less what no glob reads.
import type { Plan, SharedSchemas, ToolPlan, ValueSchema } from "../../plan/types.js";
import type { Reached } from "../matching/fields.js";
import { reachReader } from "../matching/reached.js";
import type { PageReach } from "../page/types.js";

export function searchData(plan: Plan) {
  const reader = reachReader(plan);
  /** The shared schemas that `reachOf` has met so far. */
  const schemas: SharedSchemas = Object.create(null);
  const pending: string[] = [];

  /** The names in a schema, and where it is open. An enum's members may be many, and only its being one matters. */
  function outline(schema: ValueSchema): ValueSchema {
    const { ref, type, file, without, anyOf, items, prefixItems, properties, additional } = schema;
    if (ref) pending.push(ref);
    return {
      ref,
      type,
      file,
      without,
      enum: schema.enum && [],
      anyOf: anyOf?.map(outline),
      items: items && outline(items),
      prefixItems: prefixItems?.map(outline),
      properties:
        properties && Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, outline(field)])),
      additional: additional && outline(additional),
    };
  }

  function outlined({ inside = [], ...field }: Reached): Reached {
    const outlines = inside.map(outline);
    for (let ref = pending.pop(); ref; ref = pending.pop()) schemas[ref] ??= outline(plan.schemas[ref] as ValueSchema);
    return outlines.length > 0 ? { ...field, inside: outlines } : field;
  }

  /** A workflow has no plan, and reaches nothing but through its steps. */
  const reachOf = (tool: ToolPlan | undefined): PageReach => ({
    calls: tool ? reader.calls(tool) : [],
    outputs: tool ? reader.fields(tool, "outputs").map(outlined) : [],
    inputs: tool ? reader.fields(tool, "inputs").map(outlined) : [],
  });
  return { reachOf, schemas };
}
