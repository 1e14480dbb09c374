// OAuth client credentials (RFC 6749, section 4.4).
import { LRUCache } from "lru-cache";
import type { Call } from "../call.js";
import { percentEncode } from "../escape.js";
import { CallFailure } from "../failure.js";
import { getOwn } from "../json.js";
import { decodeJson } from "../response/decode.js";
import { type Access, basicLogin, type OAuthClient } from "./access.js";
import {
  DEFAULT_HEADERS,
  type Fault,
  type HttpRequest,
  type HttpResponse,
  type Send,
  type Transport,
} from "./transport.js";

interface Token {
  value: string;
  renewAt: number;
}

interface ClientState {
  token?: Token | undefined;
  /** Gives nothing if the call that fetched it ran out of time or was cancelled. */
  fetching?: Promise<Token | Fault | undefined> | undefined;
  /** The server refused a Basic login, and took the credentials in the form. */
  inForm?: boolean;
}

const MAX_CLIENTS = 10_000;
const MAX_RESPONSE_BYTES = 2 ** 20;
const RENEW_EARLY_MS = 30_000;
const ERROR_CODE = /^(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type)$/;

/** The tokens of one toolset's clients. */
export class OAuthTokens {
  readonly #transport: Transport;
  readonly #clients = new LRUCache<string, ClientState>({ maxSize: MAX_CLIENTS, sizeCalculation: () => 1 });

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Makes `send` put a token in `access` first, and once get another if the API refuses it. */
  withToken(call: Call, client: OAuthClient, access: Access, dispatcher: HttpRequest["dispatcher"], send: Send): Send {
    const key = JSON.stringify(client);
    const state = this.#clients.get(key) ?? {};
    this.#clients.set(key, state);
    const post = (inForm: boolean) => this.#transport.send({ ...tokenRequest(call, client, inForm), dispatcher }, call);
    let refused: string | undefined;
    return async function attempt() {
      const token = await freshToken(call, state, post, refused);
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

type Post = (inForm: boolean) => Promise<HttpResponse | Fault>;

/** An outage of the token endpoint comes back as a fault, which the caller may retry. */
async function freshToken(call: Call, state: ClientState, post: Post, refused?: string): Promise<Token | Fault> {
  const { token } = state;
  let got: Token | Fault | undefined =
    token && token.value !== refused && token.renewAt > Date.now() ? token : undefined;
  while (!got) {
    call.deadline.check();
    const isLeader = !state.fetching;
    state.token = undefined;
    state.fetching ??= fetchToken(call, state, post).finally(() => {
      state.fetching = undefined;
    });
    got = await (isLeader ? state.fetching : call.deadline.race(state.fetching));
  }
  return got;
}

async function fetchToken(call: Call, state: ClientState, post: Post) {
  let outcome = await post(state.inForm ?? false);
  // Every server must take a Basic login, but many are set up for the form alone.
  if ("status" in outcome && (outcome.status === 400 || outcome.status === 401) && state.inForm === undefined) {
    outcome = await post(true);
    if ("status" in outcome && outcome.status < 300) state.inForm = true;
  }
  if ("fault" in outcome) return call.deadline.reason ? undefined : { fault: outcome.fault, sent: false };
  if (outcome.status >= 500 || outcome.status === 429) {
    const fault = new Error(`The token endpoint answered ${outcome.status}.`);
    return { fault: Object.assign(fault, { code: `OAUTH_TOKEN_${outcome.status}` }), sent: false };
  }
  state.token = readToken(outcome);
  state.inForm ??= false;
  return state.token;
}

function tokenRequest(call: Call, client: OAuthClient, inForm: boolean) {
  const { clientId, clientSecret, scopes, tokenUrl } = client;
  const login = basicLogin(percentEncode(clientId), percentEncode(clientSecret));
  call.secrets?.add(login);
  const form = new URLSearchParams({
    grant_type: "client_credentials",
    ...(scopes.length > 0 && { scope: scopes.join(" ") }),
    ...(inForm && { client_id: clientId, client_secret: clientSecret }),
  });
  const headers = {
    ...DEFAULT_HEADERS,
    accept: "application/json",
    "content-type": "application/x-www-form-urlencoded",
    ...(!inForm && { authorization: `Basic ${login}` }),
  };
  const { origin, pathname, search } = tokenUrl;
  return { origin, path: pathname + search, method: "POST", headers, body: `${form}`, maxBytes: MAX_RESPONSE_BYTES };
}

function readToken({ status, body }: HttpResponse): Token {
  const answer = decodeJson(body).value;
  const value = getOwn(answer, "access_token");
  if (status >= 300 || typeof value !== "string" || !/^[!-~]+$/.test(value)) {
    const code = getOwn(answer, "error");
    const cause = typeof code === "string" && ERROR_CODE.test(code) ? `HTTP ${status}, ${code}` : `HTTP ${status}`;
    const message = `The API's sign-in gave no token (${cause}). Repeating the call will not help. Tell the user.`;
    throw new CallFailure("unauthorized", message);
  }
  // Without an expiry, the token lasts until the API refuses it.
  const lifeMs = Number(getOwn(answer, "expires_in") ?? Number.NaN) * 1000;
  const usableMs = Number.isNaN(lifeMs) ? Number.POSITIVE_INFINITY : lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 10);
  return { value, renewAt: Date.now() + usableMs };
}
