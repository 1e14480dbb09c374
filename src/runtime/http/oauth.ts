// The OAuth tokens of one toolset. This is loaded by the first call that needs one.

import { LRUCache } from "lru-cache";
import { sha256 } from "#platform";
import type { Call } from "../call.js";
import type { Deadline } from "../deadline.js";
import { CallFailure } from "../failure.js";
import { atMost, getOrInsert } from "../maps.js";
import type { Access, OAuthClient } from "./access.js";
import { isAbandoned } from "./gate.js";
import { type Post, requestToken, type Token } from "./token-request.js";
import type { Fault, Send } from "./transport.js";

/** The token of one client, for one subject. */
interface Holder {
  token?: Token | undefined;
  /** Gives nothing if the call that fetched it ran out of time or was cancelled. */
  fetching?: Promise<Token | Fault | undefined> | undefined;
  /** Of the call that is fetching. */
  leader?: Deadline | undefined;
}

const MAX_TOKENS = 10_000;

export class OAuthTokens {
  readonly #holders = new LRUCache<string, Holder>(atMost(MAX_TOKENS));
  /** Whether a client's server wants its secret in the form, once that is known. */
  readonly #logins = new LRUCache<string, { inForm?: boolean }>(atMost(MAX_TOKENS));

  /**
   * Makes `send` put a token in `access` first, and once get another if the API refuses it. `route` tells apart the
   * ways to the server, since a token may be bound to a client certificate.
   */
  withToken(call: Call, client: OAuthClient, access: Access, route: string, post: Post, send: Send): Send {
    const holder = getOrInsert(this.#holders, sha256(JSON.stringify([route, client])), (): Holder => ({}));
    const fetchToken = async () => {
      const login = getOrInsert(this.#logins, `${client.tokenUrl} ${client.clientId}`, () => ({}));
      try {
        const got = await requestToken(access.secrets, client, login, post);
        if ("fault" in got) return call.deadline.reason ? undefined : got;
        holder.token = got;
        return got;
      } catch (error) {
        if (error instanceof CallFailure && error.kind === "unauthorized") call.report(error.cause);
        if (call.deadline.reason) return undefined;
        throw error;
      }
    };
    let refused: string | undefined;
    return async function attempt() {
      const token = await freshToken(call, holder, fetchToken, refused);
      if ("fault" in token) return token;
      access.secrets.add(token.value);
      access.headers.authorization = `Bearer ${token.value}`;
      const outcome = await send();
      if (refused !== undefined || "fault" in outcome || outcome.status !== 401) return outcome;
      refused = token.value;
      return attempt();
    };
  }
}

/** An outage of the token endpoint comes back as a fault, which the caller may retry. */
async function freshToken(
  call: Call,
  holder: Holder,
  fetchToken: () => NonNullable<Holder["fetching"]>,
  refused?: string,
): Promise<Token | Fault> {
  const { token } = holder;
  let got: Token | Fault | undefined =
    token && token.value !== refused && token.renewAt > Date.now() ? token : undefined;
  while (!got) {
    call.deadline.check();
    holder.token = undefined;
    if (holder.fetching && holder.leader && !isAbandoned(holder.leader)) {
      got = await call.deadline.race(holder.fetching);
      continue;
    }
    holder.leader = call.deadline;
    holder.fetching = fetchToken().finally(() => {
      if (holder.leader === call.deadline) holder.fetching = holder.leader = undefined;
    });
    got = await holder.fetching;
  }
  return got;
}
