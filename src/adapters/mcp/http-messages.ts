// What HTTP says around MCP: addresses, tokens and refusals.
import { getOAuthProtectedResourceMetadataUrl } from "@modelcontextprotocol/server";
import type { ResourceMetadata } from "./types.js";

export const bearerTokenOf = ({ headers }: Request) => /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];

export const isLoopback = (hostname: string) => /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);

export const metadataUrlOf = ({ resource }: ResourceMetadata) =>
  getOAuthProtectedResourceMetadataUrl(new URL(resource));

export function refusal(status: number, message: string, { code = -32000, headers = {} } = {}): Response {
  return Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
}

/** A refusal that says where to sign in, and for which scopes. `error` is one of RFC 6750's. */
export function challenge(status: number, message: string, metadata?: ResourceMetadata, error?: string): Response {
  const scope = metadata?.scopes_supported?.join(" ");
  const parts = Object.entries({ error, resource_metadata: metadata && metadataUrlOf(metadata), scope })
    .filter(([, value]) => value)
    .map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return refusal(status, message, { headers: { "www-authenticate": `Bearer${parts.join(",")}` } });
}
