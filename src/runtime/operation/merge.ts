// `merge`: a PUT that changes only what its arguments name, and sends the rest back as it was read.

import type { Merge, OperationDescriptor } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { Gate } from "../http/gate.js";
import { headerOf, type ResponseHeaders } from "../http/transport.js";
import { RawJson } from "../json.js";
import { getOrInsert } from "../maps.js";
import type { BuiltRequest } from "../request/build.js";
import type { CompiledOperation, Exchange, Page } from "./exchange.js";
import { mergedBody, Unmergeable } from "./merge-body.js";

/** The read that comes first. It has the tool's own address, credentials, limits and conditions. */
export function mergeReadOf(tool: OperationDescriptor, { request, unwrap, fields }: Merge): OperationDescriptor {
  const { idempotencyKey: _key, outputRules: _rules, rows: _rows, listing: _listing, ...settings } = tool;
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
