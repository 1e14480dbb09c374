// How a tool's values are written on the wire.

import type { Parameter, RequestBody, RequestDescriptor } from "../runtime/descriptor.js";
import { intendedVariants, isFile, isListOnly } from "../spec/schema.js";
import { defined, nonEmpty } from "./compact.js";
import type { OfferedBody } from "./inputs/offer.js";
import { otherPaths } from "./other-paths.js";
import { successesOf } from "./outputs/response.js";
import { reservedNames } from "./reserved-names.js";
import { specTree } from "./spec-tree.js";
import type { LatePlanning } from "./tool.js";

/** `moving` are the inputs that paging moves, which are sent although they may be hidden. */
export function planRequest(planning: LatePlanning, moving: { to: string[] }[] = []): RequestDescriptor {
  const { operation, inputs, spec, shared } = planning;
  const { offer, placements, rules } = inputs;
  const targets = [...placements, ...moving].map(({ to }) => to);
  const parameters = offer.parameters.flatMap((slot): Parameter[] => {
    const { name, style, explode, allowReserved, contentType } = slot;
    const slashes = (rules.get(slot)?.rules?.slashes ?? slot.slashes) || undefined;
    const fields = slot.encoding?.size ? Object.fromEntries(slot.encoding) : undefined;
    const unusual = defined({ style, explode, allowReserved, contentType, slashes, fields });
    const isSent = targets.some((to) => to[0] === slot.in && to[1] === name);
    return isSent && Object.keys(unusual).length > 0 ? [{ in: slot.in, name, ...unusual }] : [];
  });
  const request = { path: operation.template, inputs: nonEmpty(placements), parameters: nonEmpty(parameters) };

  return defined({
    method: operation.method,
    ...request,
    body: offer.body && planBody(offer.body, targets, operation.body?.encodesItems),
    accept: successesOf(operation).accept,
    otherPaths: nonEmpty(otherPaths(spec, operation, { request, input: inputs.input, shared })),
    reserved: reservedNames(planning),
  });
}

function planBody(body: OfferedBody, targets: string[][], encodesItems = false): RequestBody | undefined {
  const { kind, mediaType, otherTypes, required, schema, encoding } = body;
  const sent = targets.filter((to) => to[0] === "body");
  if (sent.length === 0 && !required) return undefined;
  const isSent = (name: string) => sent.some((to) => (to[1] ?? name) === name);
  const names = kind === "form" || kind === "multipart" ? [...specTree.keys([schema])].filter(isSent) : [];
  const fields = names.flatMap((name) => {
    const file = (kind === "multipart" && specTree.step([schema], name)?.some(isFile)) || undefined;
    const unusual = defined({ ...encoding?.get(name), file });
    return Object.keys(unusual).length > 0 ? [[name, unusual] as const] : [];
  });
  const isObject =
    intendedVariants(schema).some(({ type }) => type === "object") && kind !== "text" && kind !== "binary";
  return defined({
    kind,
    mediaType,
    otherTypes,
    required: (required && isObject) || undefined,
    fields: nonEmpty(fields) && Object.fromEntries(fields),
    perItem:
      (encodesItems &&
        fields.some(
          ([name, { contentType, file }]) => contentType && !file && isListOnly(specTree.step([schema], name) ?? []),
        )) ||
      undefined,
  });
}
