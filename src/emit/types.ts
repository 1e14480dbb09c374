// Schemas as TypeScript types. openapi-typescript writes them; this file says each schema in its words.

import type { SchemaObject, TransformNodeOptions } from "openapi-typescript";
import transformSchemaObject from "openapi-typescript/dist/transform/schema-object.mjs";
import ts from "typescript";
import { memoised } from "../plan/memoised.js";
import type { HookReference, ValueSchema } from "../plan/types.js";
import { admitsDigitStrings, demandedKeys, FILE_SCHEMA, holdsDefaults, isScalar } from "../plan/value-schema.js";
import { escapeText } from "./code.js";
import type { FileScope } from "./scope.js";

type OpenApiSchema = Record<string, unknown>;

const TYPE_NAME = "x-type-name";
const named = (name: string): OpenApiSchema => ({ type: "object", [TYPE_NAME]: name });

const OPTIONS = {
  ctx: {
    discriminators: { objects: {}, refsHandled: [] },
    transform: (schema: OpenApiSchema) =>
      TYPE_NAME in schema ? ts.factory.createTypeReferenceNode(String(schema[TYPE_NAME])) : undefined,
  },
} as unknown as TransformNodeOptions;

const printer = ts.createPrinter({ newLine: ts.NewLineKind.LineFeed, removeComments: true });
const NO_FILE = ts.factory.createSourceFile([], ts.factory.createToken(ts.SyntaxKind.EndOfFileToken), 0);

/** What a type may refer to in its file. */
interface Names {
  scope: FileScope;
  hookName(hook: HookReference): string;
  /** For arguments: as a caller gives them, or as a hook gets them, with their defaults. */
  stage?: "given" | "validated";
}

export function typeText(schema: ValueSchema, scope: FileScope, hookName: Names["hookName"] = String): string {
  return printed(schema, { scope, hookName });
}

export function contextType(context: Record<string, ValueSchema>, scope: FileScope): string {
  const required = Object.keys(context);
  return required.length > 0 ? typeText({ type: "object", properties: context, required }, scope) : "object";
}

/** They are written out, since `isolatedDeclarations` infers nothing. `validated` is absent where it is the same. */
export function argumentTypes(input: ValueSchema, scope: FileScope): { given: string; validated: string | undefined } {
  const at = (stage: Names["stage"]) => printed(input, { scope, hookName: String, stage });
  return { given: at("given"), validated: holdsDefaults(input) ? at("validated").replaceAll("\n", "\n  ") : undefined };
}

const printed = (schema: ValueSchema, names: Names) => printedJson(JSON.stringify(openApiSchema(schema, names)));

/** Many tools, and many agents, have the same types. */
const printedJson = memoised((json) => {
  const node = transformSchemaObject(JSON.parse(json) as SchemaObject, OPTIONS);
  const lines = printer.printNode(ts.EmitHint.Unspecified, node, NO_FILE).trimEnd().split("\n");
  // The printer indents by four.
  return lines.map((line) => escapeText(line.slice(line.search(/\S/) / 2))).join("\n");
});

/** A union of one is never passed on: a list of it would lose a level if that one were a list too. */
function openApiSchema(schema: ValueSchema, names: Names): OpenApiSchema {
  const [only, ...others] = alternatives(schema, names);
  if (!only) return named("never");
  return others.length === 0 ? only : { anyOf: [only, ...others] };
}

function alternatives(schema: ValueSchema, names: Names): OpenApiSchema[] {
  const own = schema.anyOf?.flatMap((member) => alternatives(member, names)) ?? ownForms(schema, names);
  return schema.nullable ? [...own, { type: "null" }] : own;
}

function ownForms(schema: ValueSchema, names: Names): OpenApiSchema[] {
  const { type, format } = schema;
  if (schema.ref) return [named(names.scope.sharedType(schema.ref))];
  if (schema.returnedBy) return [named(`ReturnType<typeof ${names.hookName(schema.returnedBy)}>`)];
  if (schema.file) return ownForms(FILE_SCHEMA, names);
  if (schema.enum?.every(isScalar)) return schema.enum.map((value) => ({ enum: [value] }));
  // Beside `string`, the compiler would forget the labels, and an editor would not offer them.
  const text = schema.unlabelled ? named("(string & {})") : { type: "string" };
  if (admitsDigitStrings(schema)) return [{ type }, text];
  if (type === "string" && format === "binary") return [named("Uint8Array")];
  if (type === "string") return [text];
  if (type === "array") {
    const items = { anyOf: [...(schema.prefixItems ?? []), schema.items ?? {}] };
    return [{ type, items: openApiSchema(items, names) }];
  }
  if (type !== "object") return [type ? { type } : {}];
  const fields = Object.entries(schema.properties ?? {});
  const defaulted = fields.filter(([, field]) => field.default !== undefined).map(([key]) => key);
  const required = names.stage === "validated" ? [...(schema.required ?? []), ...defaulted] : demandedKeys(schema);
  const properties = fields.map(([key, field]) => {
    if (!names.stage || required.includes(key)) return [key, openApiSchema(field, names)];
    const forms = alternatives(field, names);
    return [key, forms.length > 0 ? { anyOf: [...forms, named("undefined")] } : named("undefined")];
  });
  const additionalProperties = schema.additional && openApiSchema(schema.additional, names);
  return [{ type, properties: Object.fromEntries(properties), required, additionalProperties }];
}
