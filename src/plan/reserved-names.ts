// Where a model chooses an object's keys, a style may turn them into names on the wire. These it must not take.
import type { RequestDescriptor } from "../runtime/descriptor.js";
import { tryRead } from "../spec/node.js";
import { readPathTemplate } from "../spec/path-template.js";
import type { Operation } from "../spec/types.js";
import { defined } from "./compact.js";
import { specTree } from "./spec-tree.js";
import type { LatePlanning } from "./tool.js";
import type { SharedSchemas, ValueSchema } from "./types.js";
import { alternativesOf, valueTree } from "./values/alternatives.js";

export function reservedNames({ operation, inputs, schemes, shared }: LatePlanning): RequestDescriptor["reserved"] {
  const { placements, input, offer, boundNames } = inputs;
  const keyNames = schemes.filter((scheme) => scheme.type === "apiKey");
  const argumentsIn = (location: string) =>
    placements.flatMap((placement) =>
      placement.to[0] === location && "arg" in placement ? (input.properties?.[placement.arg] ?? []) : [],
    );
  // Servers often read one name from any place in a request, so a bound name is reserved in all of them.
  const reserve = (location: string, names: () => string[]) =>
    argumentsIn(location).some((schema) => hasKeys(schema, shared))
      ? [...new Set([...names(), ...boundNames])]
      : undefined;

  const parameterNames = (location: string) => {
    const exposed = new Set(valueTree(shared).keys(argumentsIn(location)));
    const placed = (name: string) => placements.some(({ to }) => to[0] === location && to[2] === name);
    const hiddenFields = explodedFields(operation, location).filter((name) => !exposed.has(name) && !placed(name));
    const declared = [...operation.parameters, ...keyNames].filter((named) => named.in === location);
    return [...declared.map(({ name }) => name), ...hiddenFields];
  };
  const { body } = offer;
  const formNames = () => [
    ...specTree.keys(body ? [body.schema] : []),
    ...placements.flatMap(({ to }) => (to[0] === "body" ? (to[1] ?? []) : [])),
  ];
  const reserved = defined({
    query: reserve("query", () => [...parameterNames("query"), ...readPathTemplate(operation.path).fixedNames]),
    cookie: reserve("cookie", () => parameterNames("cookie")),
    body: body?.kind === "form" || body?.kind === "multipart" ? reserve("body", formNames) : undefined,
  });
  return Object.keys(reserved).length > 0 ? reserved : undefined;
}

/** The fields of an exploded object stand on the wire as parameters of their own. */
function explodedFields({ parameters }: Operation, location: string): string[] {
  return parameters
    .filter((one) => one.in === location && !one.contentType && one.explode !== false && one.style !== "deepObject")
    .flatMap(({ schema }) => tryRead(() => schema.variants.flatMap(({ properties }) => [...properties.keys()])) ?? []);
}

function hasKeys(schema: ValueSchema, shared: SharedSchemas): boolean {
  return alternativesOf(schema, shared).some(({ type = "object", file, items }) => {
    if (type === "object") return !file;
    return items !== undefined && (items.ref !== undefined || hasKeys(items, shared));
  });
}
