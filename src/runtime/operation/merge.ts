// `merge`: a PUT that changes only what its arguments name, and sends the rest back as it was read.

import { type Node, parseTree } from "jsonc-parser/lib/esm/main.js";
import type { FieldPath, Merge, MergeShape, OperationDescriptor } from "../descriptor.js";
import { CallFailure, invalidInput } from "../failure.js";
import { Turns } from "../http/gate.js";
import { headerOf, type ResponseHeaders } from "../http/transport.js";
import { getOwn, isObject, RawJson, writeJson } from "../json.js";
import { formatPath } from "../paths.js";
import type { BuiltRequest } from "../request/build.js";
import type { CompiledOperation, Exchange, Page } from "./exchange.js";

/** The read that comes first. It has the tool's own address, credentials, limits and conditions. */
export function mergeReadOf(tool: OperationDescriptor, { request, unwrap, fields }: Merge): OperationDescriptor {
  const {
    idempotencyKey: _key,
    outputRules: _rules,
    rows: _rows,
    listing: _listing,
    statusFields: _status,
    ...settings
  } = tool;
  const { withheld = [], withheldInside, errorKeys } = tool.response ?? {};
  return {
    ...settings,
    effect: "read",
    request,
    unwrap,
    output: "all",
    response: {
      format: "json",
      type: "object",
      declared: fields,
      required: fields,
      withheld: [...withheld, ...fields],
      withheldInside,
      errorKeys,
    },
  };
}

/** By URL, the resources that are being merged in this process. */
const merging = new Turns();

/**
 * `built` is the request of `read`. Gives the PUT's response. Merges of one resource take turns, since a model's
 * parallel calls would each read the old state, and the last would undo the rest.
 */
export async function merge(exchange: Exchange, read: CompiledOperation, built: BuiltRequest): Promise<Page> {
  const { deadline } = exchange.call;
  exchange.call.onlyRead = true;
  const { origin, basePath } = await exchange.access();
  const release = await merging.take([`${origin}${basePath}${exchange.built.path}`], deadline);
  return readAndPut(exchange, read, built).finally(release);
}

async function readAndPut(exchange: Exchange, read: CompiledOperation, built: BuiltRequest): Promise<Page> {
  const { call } = exchange;
  // A server that compresses often weakens its ETag, which If-Match then refuses.
  const plain = { ...built, headers: { ...built.headers, "accept-encoding": "identity" } };
  const put = (stored: Page, condition?: Condition) => {
    const request = mergedRequest(exchange, stored);
    if (condition) request.headers[condition.header] = condition.value;
    call.onlyRead = false;
    return exchange.send(request);
  };

  const first = await exchange.send(plain, read);
  const condition = conditionOf(first.headers);
  try {
    return await put(first, condition);
  } catch (error) {
    // After an attempt that may have had its effect, a 412 is `outcome_unknown`.
    const isRefused = error instanceof CallFailure && error.kind === "conflict" && error.status === 412;
    if (!isRefused || !condition?.isWeak) throw error;
    call.onlyRead = true;
    const second = await exchange.send(plain, read);
    if (conditionOf(second.headers)?.value !== condition.value) throw error;
    // Nothing has changed, so this server would refuse the condition every time.
    return put(second);
  }
}

interface Condition {
  header: string;
  value: string;
  /** A server may refuse it though nothing has changed: it compares tags strongly, or times more finely than a date. */
  isWeak: boolean;
}

/** What makes a write fail if the resource is no longer as it was read (RFC 9110, section 13.1). */
function conditionOf(headers: ResponseHeaders): Condition | undefined {
  const [etag, date] = [headerOf(headers, "etag"), headerOf(headers, "last-modified")];
  if (etag) return { header: "if-match", value: etag, isWeak: etag.startsWith("W/") };
  return date ? { header: "if-unmodified-since", value: date, isWeak: true } : undefined;
}

function mergedRequest(exchange: Exchange, { status, body }: Page): BuiltRequest {
  try {
    if (status !== 200 || body.kind !== "json") throw new Unmergeable("The read did not answer with a 200 and JSON.");
    if (body.isLossy) throw new Unmergeable("The read's answer has bytes that are not valid in its charset.");
    return exchange.rebuild((placed) => ({
      ...placed,
      body: new RawJson(mergedBody(body.source, placed.body ?? {}, exchange.tool.merge as Merge)),
    }));
  } catch (error) {
    if (!(error instanceof Unmergeable)) throw error;
    exchange.call.report(error);
    const message = "The current state could not be read in full, so nothing was changed. Tell the user.";
    throw new CallFailure("bad_response", message, status);
  }
}

/** What was read cannot be sent back. The message is for the host, since it names a hidden field. */
class Unmergeable extends Error {}

/** How APIs stand in for a secret: `********`, `sk_••••1234`, `**** **** 1234`, `[REDACTED]`. */
const MASKED =
  /^[\w-]{0,24}[*•●]{3,}([ -][*•●]+){0,8}([ -]\d+|[\w.@-]*)$|^[[<*_]{1,3}(redacted|masked|filtered|hidden)[\]>*_]{1,3}$/i;

const isMask = ({ type, value }: Node) => type === "string" && MASKED.test(value);

function membersOf({ type, children = [] }: Node) {
  return (type === "object" ? children : []).map((member) => {
    const [name, value] = member.children as [Node, Node];
    return { key: name.value as string, name, value };
  });
}

/** `source` is valid JSON. Throws `Unmergeable`, or `invalid_input` if other arguments would do. */
function mergedBody(source: string, changes: unknown, { unwrap = [], readOnly = [], shapes = [] }: Merge): string {
  const textOf = ({ offset, length }: Node) => source.slice(offset, offset + length);
  const unsent = new Set(readOnly.map((path) => JSON.stringify(path)));

  /** Objects are merged key by key. Any other change, a list too, takes the place of what was there. */
  function write(stored: Node, change: unknown, shape: MergeShape, path: FieldPath): string {
    if (stored.type === "object" && (change === undefined || isObject(change)))
      return writeObject(stored, change ?? {}, shape, path);
    if (change !== undefined) {
      // PHP writes an empty object as a list.
      if (!shape.partial || /^(null|""|\[\s*\])$/.test(textOf(stored))) return writeJson(change);
      if (!isObject(change)) throw invalidInput(`${formatPath(path) || "body"}: expected object`);
      throw new Unmergeable(`${formatPath(path)} was read as no object, so setting a field of it would erase it.`);
    }
    if (stored.type === "array") return `[${stored.children?.map((item) => write(item, undefined, shape, path))}]`;
    if (!isMask(stored)) return textOf(stored);
    throw new Unmergeable(`${formatPath(path)} was read as a mask. If the PUT may go without it, name it in omit.`);
  }

  function writeObject(stored: Node, change: object, shape: MergeShape, path: FieldPath): string {
    const { fields, others = true, needs = [], unlessMasked = [] } = shape;
    const unplaced = new Map(Object.entries(change).filter(([, value]) => value !== undefined));
    const missing = new Set(needs.filter((key) => !unplaced.has(key)));
    const members = membersOf(stored).flatMap(({ key, name, value }) => {
      const [given, inner] = [getOwn(change, key), [...path, key]];
      const kept = getOwn(fields, key) ?? others;
      const isLeftOut =
        kept === false || unsent.has(JSON.stringify(inner)) || (unlessMasked.includes(key) && isMask(value));
      if (isLeftOut && given === undefined) return [];
      unplaced.delete(key);
      if (value.type !== "null" && value.value !== "" && !isMask(value)) missing.delete(key);
      if (missing.has(key)) return [];
      return `${textOf(name)}:${write(value, given, (typeof kept === "number" && shapes[kept]) || {}, inner)}`;
    });
    if (missing.size > 0) {
      // The path may hold the keys of a map, which the model has not seen.
      throw invalidInput(...[...missing].map((key) => `${key}: required, since it cannot be read and would be erased`));
    }
    return `{${[...members, ...[...unplaced].map(([key, value]) => `${JSON.stringify(key)}:${writeJson(value)}`)]}}`;
  }

  const resource = unwrap.reduce(
    (node, step) => node && membersOf(node).findLast(({ key }) => key === step)?.value,
    parseTree(source),
  );
  if (resource?.type !== "object") throw new Unmergeable("The read did not answer with an object.");
  return write(resource, changes, shapes[0] ?? {}, []);
}
