// Request and response bodies. Swagger 2.0's forms are recognised by their shape, since 3.x specs have them too.

import { readEncoding, readMedia } from "./media.js";
import { once, SpecError, type SpecNode, tryRead } from "./node.js";
import { inlineSchema } from "./parameters.js";
import { ANY_SCHEMA } from "./schema.js";
import type { Media, OperationBody, OperationResponse, SpecContext } from "./types.js";
import { readExample } from "./values.js";

const FORM = "application/x-www-form-urlencoded";
const MULTIPART = "multipart/form-data";

export function readRequestBody(
  operation: SpecNode,
  parameters: SpecNode[],
  context: SpecContext,
): OperationBody | undefined {
  const requestBody = context.references.resolve(operation.get("requestBody"));
  const content = requestBody.get("content").children();
  if (content.length > 0) {
    const offered = content.map((media) => readMedia(withPartName(media, context), context));
    return { ...bodyOf(requestBody, offered), encodesItems: context.root.text("openapi")?.startsWith("3.2") };
  }

  const consumes = listedTypes(operation, "consumes", context);
  const fields = parameters.filter((node) => node.text("in") === "formData");
  const body = bodyParameter(parameters, context);
  if (!body) return fields.length > 0 ? readForm(operation, fields, consumes ?? [], context) : undefined;
  for (const field of fields) context.warn(field, "A form field cannot go with a body parameter, so it is ignored.");
  const schema = context.schemas.read(schemaNodeOf(body));
  return bodyOf(
    body,
    (consumes ?? ["application/json"]).map((type) => ({ type, schema })),
  );
}

const statesFile = ({ fields: { type, format } }: SpecNode) => type === "file" || format === "binary";

/** rswag writes a multipart body's one file as the whole body, and loses its name. */
function withPartName(media: SpecNode, { warn }: SpecContext): SpecNode {
  const schema = media.get("schema");
  if (!media.key.startsWith(MULTIPART) || !statesFile(schema)) return media;
  warn(schema, "This multipart body is a file without a field name, and is read as the field file.");
  return media.readAs({ schema: { type: "object", properties: { file: schema.value }, required: ["file"] } });
}

const bodyOf = (node: SpecNode, content: Media[]): OperationBody => ({
  required: node.flag("required"),
  description: node.text("description"),
  content,
});

const nameOf = (parameter: SpecNode) => parameter.text("name") ?? "";
const schemaNodeOf = (parameter: SpecNode) =>
  parameter.fields.schema ? parameter.get("schema") : inlineSchema(parameter);

/** The schema of an object whose fields are these parameters. */
function objectOf(parameters: SpecNode[]) {
  const fieldOf = (node: SpecNode) => ({ description: node.fields.description, ...schemaNodeOf(node).fields });
  return {
    type: "object",
    properties: Object.fromEntries(parameters.map((node) => [nameOf(node), fieldOf(node)])),
    required: parameters.filter((node) => node.flag("required")).map(nameOf),
  };
}

/** There can be only one, but swaggo's users write one for each field. */
function bodyParameter(parameters: SpecNode[], context: SpecContext): SpecNode | undefined {
  const all = parameters.filter((node) => node.text("in") === "body");
  const [first, second] = all;
  if (!second) return first;
  const isObject = (node: SpecNode) =>
    context.schemas.read(schemaNodeOf(node)).variants.some(({ type }) => type === "object");
  if (all.some(isObject)) throw new SpecError(second, "An operation can have only one body parameter.", "remove: true");
  context.warn(second, "There are several body parameters, and they are read as the fields of one object.");
  const schema = objectOf(all);
  return second.readAs({ schema, required: schema.required.length > 0 });
}

function readForm(operation: SpecNode, fields: SpecNode[], consumes: string[], context: SpecContext): OperationBody {
  const form = objectOf(fields);
  const schema = context.schemas.read(operation.readAs(form));
  const encoding = new Map(fields.map((field) => [nameOf(field), readEncoding(field, "query", context)]));

  const hasFile = fields.map(schemaNodeOf).some((field) => statesFile(field) || statesFile(field.get("items")));
  const offered = consumes.filter((type) => type.startsWith(FORM) || type.startsWith(MULTIPART));
  const listed = offered.length > 0 ? offered : [FORM];
  const types = hasFile ? [MULTIPART] : listed;
  return {
    required: form.required.length > 0,
    description: undefined,
    content: types.map((type) => ({ type, schema, encoding })),
  };
}

const isSuccess = ({ key }: SpecNode) => /^2(\d\d|xx)$/i.test(key);

/** `default` is the success of an operation that lists no other. */
function successNodes(operation: SpecNode): SpecNode[] {
  const responses = operation.get("responses");
  const successes = responses.children().filter(isSuccess);
  return successes.length > 0 ? successes : [responses.get("default")].filter((node) => node.exists);
}

const statusOf = ({ key }: SpecNode) => (key === "default" ? key : key.toUpperCase());

export function readSuccesses(operation: SpecNode, context: SpecContext): OperationResponse[] {
  return successNodes(operation).map((listed) => ({
    status: statusOf(listed),
    content: once(() => readResponse(listed, operation, context)),
  }));
}

export function readErrorResponses(operation: SpecNode, context: SpecContext): OperationResponse[] {
  const successes = successNodes(operation).map(({ key }) => key);
  const isError = ({ key }: SpecNode) => /^([1-5](\d\d|xx)|default)$/i.test(key) && !successes.includes(key);
  const errors = operation.get("responses").children().filter(isError);
  return errors.map((listed) => ({
    status: statusOf(listed),
    // Most tools need only the status.
    content: once(() => tryRead(() => readResponse(listed, operation, context)) ?? []),
  }));
}

function readResponse(listed: SpecNode, operation: SpecNode, context: SpecContext): Media[] {
  const response = context.references.resolve(listed);
  const { content, schema, type, properties } = response.fields;
  if (content)
    return response
      .get("content")
      .children()
      .map((media) => readMedia(media, context));
  if (!schema && !type && !properties) return [];

  if (!schema) context.warn(listed, "This response is a schema, and is read as a response with that body.");
  const body = context.schemas.read(schema ? response.get("schema") : response);
  const produces = listedTypes(operation, "produces", context) ?? ["application/json"];
  return produces.map((type) => ({
    type,
    schema: body,
    example: () => readExample(response.get("examples").get(type), body),
  }));
}

/** Swagger 2.0's `produces`, which holds also where no response has a schema. */
export const readProduces = (operation: SpecNode, context: SpecContext): Media[] =>
  (listedTypes(operation, "produces", context) ?? []).map((type) => ({ type, schema: ANY_SCHEMA }));

function listedTypes(operation: SpecNode, key: string, { root }: SpecContext): string[] | undefined {
  const listed = [operation.texts(key), root.texts(key)].find((types) => types.length > 0);
  // Some leave out the type, and write only `json`.
  return listed?.map((type) => (type.includes("/") ? type : `application/${type}`));
}
