// `merge`: a PUT that changes only what its arguments name, and sends the rest back as it was read.

import type { FieldPath, Merge, OperationDescriptor } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { Gate } from "../http/gate.js";
import { headerOf } from "../http/transport.js";
import { getOwn, isObject, type JsonObject, mapJson, RawNumber, replaceNumbers } from "../json.js";
import { getOrInsert } from "../maps.js";
import { mapValuesAt } from "../paths.js";
import type { BuiltRequest } from "../request/build.js";
import type { CompiledOperation, Exchange, Page } from "./exchange.js";

/** The read that comes first. It has the tool's own address, credentials, limits and conditions. */
export function mergeReadOf(tool: OperationDescriptor, { request, unwrap, fields }: Merge): OperationDescriptor {
  const { idempotencyKey: _key, outputRules: _rules, rows: _rows, ...settings } = tool;
  const { withheld = [], errorKeys } = tool.response ?? {};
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
      errorKeys,
    },
  };
}

/** By URL, the resources that are being merged in this process. */
const merging = new Map<string, Gate>();

/**
 * `built` is the request of `read`. Gives the PUT's response. Merges of one resource take turns, since a model's
 * parallel calls would each read the old state, and the last would undo the rest.
 */
export async function merge(exchange: Exchange, read: CompiledOperation, built: BuiltRequest): Promise<Page> {
  const { deadline } = exchange.call;
  exchange.call.onlyRead = true;
  const { origin, basePath } = await exchange.access();
  const url = `${origin}${basePath}${exchange.built.path}`;
  const gate = getOrInsert(merging, url, () => new Gate());
  if (!gate.tryEnter(1, deadline)) await gate.queue([], deadline);
  try {
    return await readAndPut(exchange, read, built);
  } finally {
    gate.leave(deadline);
    if (gate.isEmpty) merging.delete(url);
  }
}

async function readAndPut(exchange: Exchange, read: CompiledOperation, built: BuiltRequest): Promise<Page> {
  const { unwrap = [], readOnly = [] } = exchange.tool.merge ?? {};
  // A server that compresses often weakens its ETag, which If-Match then refuses.
  const { status, headers, body } = await exchange.send(
    { ...built, headers: { ...built.headers, "accept-encoding": "identity" } },
    read,
  );
  const stored = body.kind === "json" ? unwrap.reduce(getOwn, withRawNumbers(body.source)) : undefined;
  if (status !== 200 || !isObject(stored)) {
    throw new CallFailure(
      "bad_response",
      "The current state could not be read, so nothing was changed. Tell the user.",
      status,
    );
  }
  const writable = readOnly.reduce(without, stored);
  const put = exchange.rebuild((placed) => ({ ...placed, body: layOver(writable, placed.body ?? {}) }));
  const etag = headerOf(headers, "etag");
  if (etag) put.headers["if-match"] = etag;
  exchange.call.onlyRead = false;
  return exchange.send(put);
}

/** So that `1.0` and `12345678901234567890.5` go back as they came. */
function withRawNumbers(json: string): unknown {
  const mark = crypto.randomUUID();
  const marked = JSON.parse(replaceNumbers(json, (number) => `"${mark}${number}"`));
  return mapJson(marked, (leaf) =>
    typeof leaf === "string" && leaf.startsWith(mark) ? new RawNumber(leaf.slice(mark.length)) : leaf,
  );
}

const isFields = (value: unknown): value is JsonObject => isObject(value) && !(value instanceof RawNumber);

function without(value: unknown, path: FieldPath): unknown {
  return mapValuesAt(value, path.slice(0, -1), (holder) =>
    isFields(holder) ? Object.fromEntries(Object.entries(holder).filter(([key]) => key !== path.at(-1))) : holder,
  );
}

/** Objects are merged key by key. Anything else, a list too, takes the place of what was there. */
function layOver(stored: unknown, changes: unknown): unknown {
  if (!isFields(stored) || !isFields(changes)) return changes;
  const changed = Object.entries(changes).map(([key, change]) => [key, layOver(getOwn(stored, key), change)]);
  return { ...stored, ...Object.fromEntries(changed) };
}
