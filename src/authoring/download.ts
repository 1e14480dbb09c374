// Fetches a spec. The API's credential goes to the API's own origin, and to no other.
import * as undici from "undici";
import { type Access, httpRequest } from "../runtime/http/access.js";
import { agentThrough, envProxies } from "../runtime/http/env-proxy.js";
import { type Post, requestToken } from "../runtime/http/token-request.js";
import { MAX_SPEC_BYTES } from "../spec/document.js";

const TIMEOUT_MS = 120_000;
const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** `accessTo` gives the API's access for its own origin, and nothing for any other. */
export async function download(source: string, accessTo: (origin: string) => Access | undefined): Promise<Buffer> {
  let url = new URL(source);
  if (url.username || url.password) throw new Error("its URL holds a login, which a whitelist must not");
  const dispatcher = agentThrough(envProxies(), undici);
  const init = { dispatcher, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) } as const;
  const post: Post = async ({ origin, path, method, headers, body, maxBytes }) => {
    const response = await undici.fetch(origin + path, { ...init, method, headers, body: body ?? null });
    return { status: response.status, headers: {}, body: await bodyOf(response, maxBytes) };
  };
  const sentInQuery: string[] = [];
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      // A redirect often keeps the query, and with it a key.
      for (const [name, key] of new URLSearchParams(sentInQuery.join("&")))
        if (url.searchParams.has(name, key)) url.searchParams.delete(name, key);
      const access = accessTo(url.origin);
      const { path, headers } = await requestFor(url, access, post);
      sentInQuery.push(...(access?.query ?? []));

      const response = await undici.fetch(url.origin + path, { ...init, headers });
      if (response.ok) return await bodyOf(response, MAX_SPEC_BYTES);
      await response.body?.cancel();
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location) throw new Error(`the server answered ${response.status}`);
      // The target is not shown, since it may hold a key.
      const next = URL.parse(location, url.href);
      if (!next || !/^https?:$/.test(next.protocol)) throw new Error("it redirects to no http or https URL");
      url = next;
    }
    throw new Error("it redirects too often");
  } finally {
    await dispatcher.destroy();
  }
}

async function requestFor({ pathname, search }: URL, access: Access | undefined, post: Post) {
  if (!access) return { path: pathname + search, headers: {} };
  if (access.oauth) {
    const token = await requestToken(access.secrets, access.oauth, {}, post);
    if ("fault" in token) throw token.fault;
    access.headers.authorization = `Bearer ${token.value}`;
  }
  const built = { method: "GET", path: pathname, query: search.slice(1), headers: {}, cookies: [] };
  return httpRequest(built, access);
}

async function bodyOf({ body }: undici.Response, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`the answer is larger than the limit of ${maxBytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
