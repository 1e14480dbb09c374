// Keeps the named fields of a response, and nothing else.

import type { Answer } from "../call.js";
import type { Fields, Kept, Projection, ToolSettings } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { isObject, isUnsafe, type JsonObject, setOwn } from "../json.js";
import { hasNoRows, rowsAt } from "../paths.js";
import { maskData, type Secrets } from "../secrets.js";
import { type Body, exactValue } from "./decode.js";

/** What is kept at one place in a response. */
interface Shape {
  path: string;
  options: Kept[];
  keepsAll: boolean;
  keepsScalars: boolean;
  /** Absent where no object is kept. */
  fields: { key: string; inherited: boolean; shape: Shape }[] | undefined;
}

/** Sees each scalar, and each object that is dropped, beside what the spec promised there. */
export type Inspect = (shape: Shape, value: unknown) => void;

interface Pass {
  secrets: Secrets;
  inspect: Inspect | undefined;
  keptAny: boolean;
  rounded: boolean;
}

const MAX_DEPTH = 200;

const unusable = (fault: string) => new CallFailure("bad_response", `The API's response ${fault}.`);

function deeper(depth: number): number {
  if (depth >= MAX_DEPTH) throw unusable(`nests more than ${MAX_DEPTH} levels deep`);
  return depth + 1;
}

function keepScalar(value: unknown, pass: Pass): unknown {
  if (isUnsafe(value)) pass.rounded = true;
  return pass.secrets.maskScalar(value);
}

const isForObjects = (option: Kept) => typeof option === "object" || option === "*";

function shapeOf(projection: Projection, path: string): Shape {
  const options: Kept[] = [projection].flat();
  const objects = options.filter((option) => typeof option === "object");
  const fields = [...new Set(objects.flatMap(Object.keys))].map((key) => {
    const inner = objects.flatMap((object: Fields) => (Object.hasOwn(object, key) ? (object[key] as Kept[]) : []));
    return { key, inherited: key in {}, shape: shapeOf(inner, path ? `${path}.${key}` : key) };
  });
  return {
    path,
    options,
    keepsAll: options.includes("*"),
    keepsScalars: !options.some(isForObjects) || options.some((option) => !isForObjects(option) && option !== "null"),
    fields: objects.length > 0 ? fields : undefined,
  };
}

/** Keeps a whole subtree. It works in place, which spares a copy of a large body. */
function keepAll(value: unknown, pass: Pass, depth: number): unknown {
  if (typeof value !== "object" || value === null) return keepScalar(value, pass);
  const below = deeper(depth);
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at++) value[at] = keepAll(value[at], pass, below);
    return value;
  }
  const object = value as JsonObject;
  let secretKey = false;
  for (const key in object) {
    const field = object[key];
    const kept = keepAll(field, pass, below);
    if (kept !== field) setOwn(object, key, kept);
    secretKey ||= pass.secrets.mask(key) !== key;
  }
  return secretKey ? maskData(object, pass.secrets) : object;
}

/** What is kept of a value, or undefined to drop it. */
function keep(shape: Shape, value: unknown, pass: Pass, depth: number): unknown {
  // The whole body is kept whatever it is. Below it, a subtree is an object, and lists are stepped through.
  if (shape.keepsAll && (depth === 0 || isObject(value))) {
    pass.keptAny = true;
    return keepAll(value, pass, depth);
  }
  if (typeof value !== "object" || value === null) {
    pass.inspect?.(shape, value);
    if (value !== null && !shape.keepsScalars) return undefined;
    pass.keptAny = true;
    return keepScalar(value, pass);
  }
  const below = deeper(depth);
  if (Array.isArray(value)) {
    if (value.length === 0) pass.keptAny = true;
    const items = [];
    for (const item of value) {
      const kept = keep(shape, item, pass, below);
      if (kept !== undefined) items.push(kept);
    }
    return items;
  }
  if (!shape.fields) {
    pass.inspect?.(shape, value);
    return undefined;
  }
  const object: JsonObject = {};
  for (const field of shape.fields) {
    const given = (value as JsonObject)[field.key];
    if (given === undefined || (field.inherited && !Object.hasOwn(value, field.key))) continue;
    const kept = keep(field.shape, given, pass, below);
    if (kept !== undefined) setOwn(object, field.key, kept);
  }
  return object;
}

/** Compiles a tool's projection. The projector masks secrets, and throws `bad_response` rather than show a raw body. */
export function createProjector(tool: Pick<ToolSettings, "output" | "rows">) {
  const { output, rows } = tool;
  const shape = shapeOf(output === "all" ? "*" : output === "none" ? [] : output, "");

  return (body: Body, secrets: Secrets, inspect: Inspect | undefined): Omit<Answer, "status"> => {
    if (output === "none" || (body.value === null && body.kind !== "unreadable")) return { data: null };
    if (body.kind === "unreadable" || (output !== "all" && body.kind !== "json")) {
      throw unusable("could not be read in the expected format");
    }
    if (body.kind === "binary") return { data: body.value, mediaType: secrets.mask(body.mediaType) };

    const pass: Pass = { secrets, inspect, keptAny: false, rounded: false };
    let data = keep(shape, body.value, pass, 0);
    if (data === undefined) throw unusable("is a single value, where fields were expected");
    if (pass.rounded) data = keep(shape, exactValue(body), { ...pass, inspect: undefined }, 0);

    const lostRows = rows && rowsAt(data, rows)?.length === 0 && !hasNoRows(body.value, rows);
    return { data, unmatched: lostRows || (!pass.keptAny && !hasNoRows(body.value)) };
  };
}
