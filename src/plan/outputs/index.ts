import type { FieldPath, Json, ToolSettings } from "../../runtime/descriptor.js";
import { ANY_SCHEMA, throughLists } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import type { ToolEntry } from "../../whitelist/schema.js";
import { type FieldVisit, fieldTree } from "../field-tree.js";
import { listNames, type Reporter } from "../reporter.js";
import type { SpecField, ValueSchema } from "../types.js";
import { isAnyValue, unionOf } from "../values/alternatives.js";
import type { SchemaConverter } from "../values/convert.js";
import { exampleOf } from "./example.js";
import { keptFields, projectedSchema } from "./projection.js";
import { type Answer, type Response, structuredSchemas } from "./response.js";
import { planRows, refuseRows, warnOfUnknownRows } from "./rows.js";
import { type Selection, select } from "./selection.js";

export interface PlannedOutput {
  output: ToolSettings["output"];
  data?: ValueSchema;
  rows?: FieldPath | undefined;
  example?: Json | undefined;
  fields(): SpecField[];
}

export function planOutput(
  response: Response,
  entry: ToolEntry,
  converter: SchemaConverter,
  report: Reporter,
): PlannedOutput {
  const { output } = entry;
  if (output === "none") {
    refuseRows(entry, report);
    return { output, fields: () => outputFields(response, "none") };
  }
  const { answers, mayBeEmpty } = response;
  const roots = structuredSchemas(response);
  const isProjectable = answers.length === 0 || throughLists(roots).some(({ type = "object" }) => type === "object");
  if (output !== "all" && !isProjectable) {
    report.error(
      ["output"],
      `The operation answers with ${roots.length > 0 ? "a value" : listNames(answers.map(({ type }) => type))} that has no fields.`,
      "Write output: all to get it as it is.",
    );
  }
  const selection = output === "all" ? undefined : select(isProjectable ? (output as string[]) : [], roots, report);
  const known = roots.length > 0 ? roots : [ANY_SCHEMA];

  const [first] = answers;
  const body = selection
    ? asList(projectedSchema(selection, known, converter), first)
    : wholeSchema(answers, converter);
  const data = mayBeEmpty && first ? withNull(body) : body;
  const hasExample = roots.length > 0 || selection !== undefined;
  const example =
    first?.shape === "text" ? "text" : hasExample ? exampleOf(known, selection, first?.example) : undefined;

  if (selection && throughLists(known).every(({ properties }) => properties.size === 0))
    warnOfUnknownRows(selection, entry, report);

  return {
    output: selection ? keptFields(selection, known) : "all",
    data,
    rows: planRows(data, entry, converter.shared, report),
    example: first?.shape === "lines" && example !== undefined ? [example] : example,
    fields: () => outputFields(response, selection ?? "all"),
  };
}

const asList = (value: ValueSchema, answer: Answer | undefined): ValueSchema =>
  answer?.shape === "lines" ? { type: "array", items: value } : value;

/** The data under `output: all`. */
function wholeSchema(answers: Answer[], converter: SchemaConverter): ValueSchema {
  const bodies = answers.map((answer): ValueSchema => {
    if (answer.shape === "text") return { type: "string" };
    if (answer.shape === "binary") return { type: "string", format: "binary" };
    return asList(converter.convert(answer.schema, "data"), answer);
  });
  return bodies.length > 0 ? unionOf(bodies) : {};
}

const withNull = (schema: ValueSchema): ValueSchema =>
  isAnyValue(schema) || schema.type === "null" ? schema : { ...schema, nullable: true };

type Standing = Selection | "all" | "none";

const outputVisit: FieldVisit<Standing> = {
  stateOf: (standing) => (standing === "none" ? "withheld" : "shown"),
  namedIn: (standing) => (typeof standing === "string" ? [] : standing.children.keys()),
  enter: (parent, name) =>
    typeof parent === "string" ? parent : parent.isSubtree ? "all" : (parent.children.get(name) ?? "none"),
};

function outputFields({ answers }: Response, standing: Standing): SpecField[] {
  const schemas: Schema[] = answers.length > 0 ? answers.map(({ schema }) => schema) : [ANY_SCHEMA];
  return fieldTree("body", schemas, standing, outputVisit).fields ?? [];
}
