import { sha256 } from "#platform";
import type { Authenticate } from "./types.js";

const SHORTEST = 16;

/** Admits the requests that carry this bearer token, all as the same caller. */
export function sharedToken(token: string | undefined): Authenticate {
  const trimmed = token?.trim() ?? "";
  if (trimmed.length < SHORTEST) throw new Error(`A shared token needs at least ${SHORTEST} characters.`);
  const expected = sha256(trimmed);
  return (request) => {
    const given = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    // Digests are compared, so the time that it takes says nothing of the token.
    return given !== undefined && sha256(given) === expected ? {} : undefined;
  };
}
