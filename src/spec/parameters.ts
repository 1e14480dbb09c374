import { getOrInsert, uniqueBy } from "../runtime/maps.js";
import { firstExample, readEncoding, readFieldEncodings, STYLES_IN } from "./media.js";
import { once, SpecError, type SpecNode } from "./node.js";
import type { PathTemplate, PathVariable } from "./path-template.js";
import type { OperationParameter, SpecContext } from "./types.js";

/** GitHub's and Azure's extensions for a path value that keeps its slashes. */
const MULTI_SEGMENT_EXTENSIONS = ["x-multi-segment", "x-ms-skip-url-encoding"];

/** The path item's parameters and the operation's, which replace those of the same name and location. */
export function declaredParameters(item: SpecNode, operation: SpecNode, { references, warn }: SpecContext): SpecNode[] {
  const byKey = new Map<string, SpecNode>();
  for (const listed of [item, operation].flatMap((owner) => owner.get("parameters").children())) {
    if (!listed.exists) continue;
    const node = references.resolve(listed);
    const [location, name] = [node.text("in"), node.text("name")];
    if (name === "" && location !== "body" && !node.flag("required")) {
      warn(node, "This optional parameter has an empty name, and is ignored.");
      continue;
    }
    if (!location || (!name && location !== "body")) {
      throw new SpecError(node, "A parameter needs both name and in.", "update: { name: …, in: query }");
    }
    byKey.set(`${location} ${location === "header" ? name?.toLowerCase() : name}`, node);
  }
  return [...byKey.values()];
}

const named = (name: string) => (node: SpecNode) => node.text("name") === name;

const textParameter = (operation: SpecNode, name: string, location: string) =>
  operation.readAs({ name, in: location, required: true, type: "string" });

export function readParameters(
  declared: SpecNode[],
  { variables, queryNames, fixedNames }: PathTemplate,
  operation: SpecNode,
  context: SpecContext,
): OperationParameter[] {
  const inPath = declared.filter((node) => node.text("in") === "path");
  const isFixed = (node: SpecNode) => node.text("in") === "query" && fixedNames.some((name) => named(name)(node));
  const others = declared.filter((node) => !/^(path|body|formData)$/.test(node.text("in") ?? "") && !isFixed(node));
  const unlisted = queryNames.filter((name) => !others.some(named(name)));
  return [
    ...readPathParameters(inPath, variables, operation, context),
    ...others.map((node) => readParameter(node, context)),
    ...unlisted.map((name) => readParameter(textParameter(operation, name, "query"), context)),
  ];
}

/** One for each variable of the path, whatever the spec declares. */
function readPathParameters(
  declared: SpecNode[],
  variables: PathVariable[],
  operation: SpecNode,
  context: SpecContext,
): OperationParameter[] {
  const distinct = uniqueBy(variables, ({ name }) => name);
  // ASP.NET binds `{id}` to a parameter named `Id`.
  const declarationOf = ({ name }: PathVariable) =>
    declared.find(named(name)) ?? declared.find((node) => node.text("name")?.toLowerCase() === name.toLowerCase());
  const matched = distinct.map(declarationOf);
  const unmatched = declared.filter((node) => !matched.includes(node));
  const renamed = unmatched.length === 1 && matched.filter((node) => !node).length === 1 ? unmatched.pop() : undefined;
  for (const parameter of unmatched)
    context.warn(parameter, `The path has no variable ${parameter.text("name")}, so this parameter is ignored.`);

  return distinct.map((variable, index) => {
    if (!matched[index]) {
      const readAs = renamed ? `the parameter ${renamed.text("name")}` : "text";
      context.warn(operation, `The path variable ${variable.name} is not declared, and is read as ${readAs}.`);
    }
    return readParameter(
      matched[index] ?? renamed ?? textParameter(operation, variable.name, "path"),
      context,
      variable,
    );
  });
}

function readParameter(node: SpecNode, context: SpecContext, variable?: PathVariable): OperationParameter {
  const read = () => parameterOf(node, context, variable);
  const isShapedByPath = variable && (variable.pattern ?? variable.slashes ?? variable.name !== node.text("name"));
  return isShapedByPath ? read() : getOrInsert(context.parameters, node.value as object, read);
}

function parameterOf(node: SpecNode, context: SpecContext, variable: PathVariable | undefined): OperationParameter {
  const location = node.text("in") as OperationParameter["in"];
  if (!Object.hasOwn(STYLES_IN, location)) {
    throw new SpecError(node, `A parameter cannot be in ${location}.`, "update: { in: query }");
  }
  const [content] = node.get("content").children();
  const media = content && context.references.resolve(content);
  const schemaNode = media?.get("schema") ?? (node.fields.schema ? node.get("schema") : inlineSchema(node));
  const encoding = media && location === "querystring" ? readFieldEncodings(media, context) : undefined;
  const narrowed = variable?.pattern ? [node.readAs({ type: "string", pattern: variable.pattern })] : [];
  const schema = context.schemas.read(schemaNode, ...narrowed);
  // grpc-gateway moves a resource name's shape out of the path, into the pattern.
  const isResourceName = /^\^?\w+\/\[\^\/\]/.test(schemaNode.text("pattern") ?? "");
  const spansSegments =
    variable && (variable.slashes || MULTI_SEGMENT_EXTENSIONS.some((key) => node.flag(key)) || isResourceName);
  return {
    in: location,
    name: variable?.name ?? (node.text("name") as string),
    required: location === "path" || node.flag("required"),
    description: node.text("description") ?? schema.description,
    schema,
    ...(spansSegments && { slashes: true }),
    ...(content ? { contentType: content.key } : readEncoding(node, location, context)),
    ...(encoding && { encoding }),
    example: once(
      () => firstExample(node, schema, context) ?? (media && firstExample(media, schema, context)) ?? schema.example,
    ),
  };
}

/** Swagger 2.0 puts a schema's keywords on the parameter itself. */
export function inlineSchema(parameter: SpecNode): SpecNode {
  const { required: _, ...keywords } = parameter.fields;
  return parameter.readAs(keywords);
}
