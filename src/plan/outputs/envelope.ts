// Recognises an API that wraps its answers, and may report a failure inside a 200.

import type { Scalar } from "../../runtime/descriptor.js";
import { ANY_VARIANT, intendedVariants } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { defined } from "../compact.js";
import type { Envelope } from "../types.js";
import { PAGING, roleOf } from "../vocabulary.js";

export const IN_ENVELOPE = [...PAGING, "flag", "status", "message", "payload", "group", "note"];
const SUCCESS_WORD = /^(ok|success(ful)?|succeeded)$/i;
/** As in "0: success" or "200 means success". */
const SUCCESS_CODE = /\b(0|200)\b[^\d.;,]{0,12}(succe|\bok\b|成功)/i;

/** The envelope that these success bodies have, if they look like one. */
export function envelopeOf(bodies: Schema[]): Envelope | undefined {
  const [object, other] = bodies.flatMap(intendedVariants).filter(({ type }) => type !== "null");
  if (!object || other) return undefined;
  const keys = [...object.properties.keys()];
  const statuses = keys.filter((key) => roleOf(key) === "flag" || roleOf(key) === "status");
  const data = keys.find((key) => roleOf(key) === "payload");
  const isWrapper = keys.every((key) => IN_ENVELOPE.includes(roleOf(key)));
  const found = statuses.map((field) => ({ field, ok: successValuesOf(object.properties.get(field) as Schema) }));
  const flag = found.find(({ field, ok }) => roleOf(field) === "flag" && ok?.[0] === true);
  // A record has a status too. Only a flag says "envelope" by itself.
  if (!flag && !(isWrapper && (data || keys.some((key) => roleOf(key) === "message")))) return undefined;
  const status = flag ?? found.find(({ ok }) => ok) ?? found[0];
  return status && defined({ ...status, data: isWrapper ? data : undefined });
}

/** The values of a status field that mean success, where the spec makes them plain. */
export function successValuesOf(status: Schema): Scalar[] | undefined {
  const [{ type, constraints } = ANY_VARIANT] = intendedVariants(status);
  if (type === "boolean") return [true];
  const listed = constraints.enum as Scalar[] | undefined;
  const words = [...(listed ?? [status.example])].filter((value) => SUCCESS_WORD.test(String(value)));
  if (words.length > 0) return words as Scalar[];
  const described = SUCCESS_CODE.exec(status.description ?? "")?.[1];
  if (described) return [type === "string" ? described : Number(described)];
  // Generators give every integer the example 0, so that one says nothing.
  const stated =
    listed?.length === 1
      ? listed[0]
      : (status.default ?? (Number(status.example) === 200 ? status.example : undefined));
  return stated != null && /^(0|200)$/.test(String(stated)) ? [stated as Scalar] : undefined;
}
