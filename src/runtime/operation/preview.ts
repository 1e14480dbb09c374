import type { RequestDescriptor } from "../descriptor.js";
import { percentEncode } from "../escape.js";
import { CallFailure, failedResult } from "../failure.js";
import { httpRequest, resolveAccess } from "../http/access.js";
import { coreOf } from "../pipeline/core.js";
import { createRequestBuilder } from "../request/build.js";
import { activeFilters } from "../response/filter.js";
import { MASK } from "../secrets.js";
import { isSecretPlacement } from "../sensitive.js";
import { isSource } from "../sources.js";
import type { AnyTool, Context, ToolFailure } from "../types.js";
import { operationOf } from "./tool.js";

interface ShownRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
}

export interface RequestPreview extends ShownRequest {
  ok: true;
  /** Under `merge`, the PUT that follows. Its body holds only the changes, which are laid over what was read. */
  merge?: ShownRequest;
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
    const { input, wireInput } = coreOf(tool).validate(args);
    const { request, merge, inputRules } = descriptor;
    // The real ones are made too, so that a source with no value fails here as it would in a call.
    for (const each of merge ? [request, merge.request] : [request])
      createRequestBuilder(each, inputRules)(wireInput, context);
    activeFilters(descriptor, input, context);
    const access = resolveAccess(descriptor, descriptor.auth ?? [], baseUrl, context, MASK);
    if (access.oauth) access.headers.authorization = `Bearer ${MASK}`;
    const masked = (text: string) => access.secrets.mask(text).replaceAll(percentEncode(MASK), MASK);
    const show = (each: RequestDescriptor, idempotencyKey?: string): ShownRequest => {
      const built = createRequestBuilder(withoutSecrets(each), inputRules)(wireInput, context);
      const keyHeader = idempotencyKey ? { [idempotencyKey.toLowerCase()]: "[fresh key]" } : undefined;
      const { method, origin, path, headers, body } = httpRequest(built, access, keyHeader);
      return {
        method,
        url: masked(origin + path),
        headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, masked(value)])),
        body: typeof body === "string" ? masked(body) : body,
      };
    };
    const own = show(request, descriptor.idempotencyKey);
    return merge ? { ok: true, ...show(merge.request), merge: own } : { ok: true, ...own };
  } catch (error) {
    if (error instanceof CallFailure) return failedResult(error, 0);
    throw error;
  }
}

/** Masking afterwards would miss a short secret, and one inside a multipart body. */
function withoutSecrets(request: RequestDescriptor): RequestDescriptor {
  const inputs = request.inputs?.map((placement) =>
    isSource(placement) && isSecretPlacement(placement) ? { to: placement.to, value: MASK } : placement,
  );
  return { ...request, inputs };
}
