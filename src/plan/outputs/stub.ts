// What `toolmint/testing` needs of a tool: the type of the API's own answer, and an example of one.

import type { FieldPath, Json } from "../../runtime/descriptor.js";
import { getOwn, isObject } from "../../runtime/json.js";
import { tryRead } from "../../spec/node.js";
import { ANY_SCHEMA } from "../../spec/schema.js";
import { defined, nonEmpty } from "../compact.js";
import type { Reach, ToolPlan } from "../types.js";
import type { SchemaConverter } from "../values/convert.js";
import { exampleOf } from "./example.js";
import { asList, type PlannedOutput } from "./index.js";
import { projectedSchema } from "./projection.js";
import { type SuccessResponses, structuredSchemas } from "./response.js";
import { selectionOf } from "./selection.js";

/** Stubs stand for the API, so they have its envelope, names and codes, and the fields that conditions and filters read. */
export function planStub(
  successes: SuccessResponses,
  { named, roots }: PlannedOutput,
  { output, unwrap = [], outputRules, where = [], okWhen = [] }: Reach,
  converter: SchemaConverter,
): Pick<ToolPlan, "answer" | "example"> {
  const [first] = successes.bodies;
  const succeeding = (example: Json | undefined) =>
    okWhen.reduce((body, { path, values }) => withField(body, path, values[0] as Json), example);
  if (output === "none") return okWhen.length > 0 ? { answer: {}, example: () => succeeding({}) } : {};
  if (first?.shape() === "text") return { example: () => "text" };
  if (roots.length === 0 && !named) return { example: () => succeeding(undefined) };

  const bodies = nonEmpty(structuredSchemas(successes)) ?? [ANY_SCHEMA];
  const inside = [
    ...(named ?? [{ path: [], isSubtree: true }]),
    ...where.map(({ path }) => ({ path, isSubtree: false })),
  ];
  const paths = [
    ...inside.map(({ path, isSubtree }) => ({ path: [...unwrap, ...path], isSubtree })),
    ...okWhen.map(({ path }) => ({ path, isSubtree: false })),
  ];
  const selection = named || unwrap.length > 0 ? selectionOf(paths) : undefined;

  const differs = unwrap.length + where.length + okWhen.length > 0 || outputRules;
  return defined({
    answer: selection && differs ? asList(projectedSchema(selection, bodies, converter), first) : undefined,
    example() {
      const one = tryRead(() => exampleOf(bodies, selection, first?.example?.()));
      return succeeding(first?.shape() === "lines" && one !== undefined ? [one] : one);
    },
  });
}

function withField(body: Json | undefined, [key, ...rest]: FieldPath, value: Json): Json | undefined {
  if (key === undefined) return value;
  if (Array.isArray(body)) return body.map((item) => withField(item, [key, ...rest], value) as Json);
  return { ...(isObject(body) && body), [key]: withField(getOwn(body, key) as Json, rest, value) as Json };
}
