import { CallFailure, failedResult } from "../failure.js";
import { httpRequest, resolveAccess } from "../http/access.js";
import { coreOf } from "../pipeline/tool.js";
import { createRequestBuilder } from "../request/build.js";
import { MASK, maskData } from "../secrets.js";
import type { AnyTool, Context, ToolFailure } from "../types.js";
import { operationOf } from "./tool.js";

export interface RequestPreview {
  ok: true;
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
}

/** The first request that a generated tool would send, with every secret masked. It asks no guard and sends nothing. */
export function previewRequest(
  tool: AnyTool,
  args: unknown,
  { context = {}, baseUrl }: { context?: Context | undefined; baseUrl?: string | undefined } = {},
): RequestPreview | ToolFailure {
  const descriptor = operationOf(tool);
  if (!descriptor) throw new TypeError(`${tool.name} is hand-written, and has no request to preview.`);
  try {
    const built = createRequestBuilder(descriptor.request)(coreOf(tool).validate(args).wireInput, context);
    const access = resolveAccess(descriptor, descriptor.auth ?? [], baseUrl, context, MASK);
    if (access.oauth) access.headers.authorization = `Bearer ${MASK}`;
    const { idempotencyKey } = descriptor;
    const keyHeader = idempotencyKey ? { [idempotencyKey.toLowerCase()]: "[fresh key]" } : undefined;
    const { method, origin, path, headers, body } = httpRequest(built, access, keyHeader);
    const { secrets } = access;
    const shownBody = typeof body === "string" ? secrets.mask(body) : body;
    return { ok: true, method, url: secrets.mask(origin + path), headers: maskData(headers, secrets), body: shownBody };
  } catch (error) {
    if (error instanceof CallFailure) return failedResult(error, 0);
    throw error;
  }
}
