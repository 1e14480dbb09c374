// The flags of `serve` by which callers sign in.
import type { SignIn } from "../adapters/mcp/types.js";

export interface SignInFlags {
  issuer?: string;
  publicUrl?: string;
  audience?: string;
  scope?: string[];
  claim?: Record<string, string>;
}

/** What is wrong with how they are combined. A flag that was ignored would leave the server open. */
export function signInFault(flags: SignInFlags & { http?: number }): string | undefined {
  const { http, issuer, publicUrl, audience, scope, claim } = flags;
  if (issuer !== undefined) {
    return http === undefined || publicUrl === undefined ? "--issuer needs --http and --public-url." : undefined;
  }
  if ((publicUrl ?? audience ?? scope ?? claim) === undefined) return undefined;
  return "--public-url, --audience, --scope and --claim apply only with --issuer.";
}

export async function signInOf({
  issuer,
  publicUrl = "",
  audience,
  scope,
  claim,
}: SignInFlags): Promise<SignIn | undefined> {
  if (issuer === undefined) return undefined;
  const { accessTokens } = await import("../adapters/mcp/access-tokens.js");
  return accessTokens({ issuer, publicUrl, audience, scopes: scope, claims: claim });
}
