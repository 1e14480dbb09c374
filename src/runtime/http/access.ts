// Where a call goes and who it goes as: the base URL, configured headers and credentials.

import {
  type Credential,
  DEFAULT_MAX_RESPONSE_BYTES,
  type Grant,
  type Source,
  type ToolSettings,
} from "../descriptor.js";
import { percentEncode } from "../escape.js";
import { misconfigured } from "../failure.js";
import type { BuiltRequest } from "../request/build.js";
import { isShortPassword, type SecretHolder, Secrets, secretSourcesOf } from "../secrets.js";
import { isSecretHeader } from "../sensitive.js";
import { CallerToken, peek, readSource } from "../sources.js";
import type { Context } from "../types.js";
import { DEFAULT_HEADERS, type HttpRequest } from "./transport.js";

/** It may be shared between calls, unless it has an `oauth` client, whose token joins its headers and secrets. */
export interface Access {
  origin: string;
  hostname: string;
  basePath: string;
  /** The API's name and base URL, to which its limits and pauses belong. */
  destination: string;
  /** Keyed in lower case. */
  headers: Record<string, string>;
  /** Encoded `name=value` pairs. */
  query: string[];
  cookies: string[];
  oauth?: OAuthClient;
  secrets: Secrets;
  /** Stands for who the API takes the caller to be. It holds secrets. */
  credential: string;
}

export interface OAuthClient {
  grant: Grant | undefined;
  clientId: string;
  clientSecret: string | undefined;
  privateKey: string | undefined;
  tokenUrl: URL;
  issuer: string | undefined;
  scopes: string[];
  audience: string | undefined;
  resource: string | undefined;
  subjectToken: string | undefined;
}

const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** With `placeholder`, that text stands for every secret, however short. */
export function resolveAccess(
  settings: Pick<ToolSettings, "api"> & SecretHolder,
  credentials: Credential[],
  baseUrl: string | undefined,
  context: Context,
  placeholder?: string,
): Access {
  const secrets = new Secrets();
  const read = (source: Source, label: string) => {
    const value = readSource(source, context, label);
    if (typeof value === "object") throw misconfigured(`the value for ${label} is not text`);
    return String(value);
  };
  /** A value as it is to be sent, or the placeholder. */
  const shown = (source: Source, label: string) => {
    const value = read(source, label).trim();
    return source.secret === false ? value : (placeholder ?? value);
  };
  const secretValues = secretSourcesOf({ ...settings, auth: credentials }).map((source) => peek(source, context));
  for (const value of secretValues) secrets.addValue(value);
  const names = credentials.map(accountOf);
  const identity = [...secretValues, ...names.map((source) => source && peek(source, context))];

  if (baseUrl === undefined && !settings.baseUrl) throw misconfigured(`the API ${settings.api} has no base URL`);
  const url = httpUrl(baseUrl ?? read(settings.baseUrl as Source, "the base URL"), "the base URL");
  const basePath = url.pathname.replace(/\/+$/, "");
  const access: Access = {
    origin: url.origin,
    hostname: url.hostname,
    basePath,
    destination: `${settings.api} ${url.origin}${basePath}`,
    headers: {},
    query: url.search ? [url.search.slice(1)] : [],
    cookies: [],
    secrets,
    credential: JSON.stringify(identity.filter((value) => typeof value === "string" || typeof value === "number")),
  };
  const setHeader = (name: string, value: string) => {
    const checked = headerValue(value, `the header ${name}`);
    if (name.toLowerCase() === "cookie") access.cookies.push(checked);
    else access.headers[name.toLowerCase()] = checked;
  };

  for (const [name, source] of Object.entries(settings.headers ?? {})) {
    setHeader(name, (isSecretHeader(name, source) ? shown : read)(source, `the header ${name}`));
  }
  for (const credential of credentials) {
    const label = `the credential ${credential.scheme}`;
    switch (credential.type) {
      case "bearer": {
        // A value that was saved with its scheme, or given one by `prefix`, is not given a second.
        const token = shown(credential.token, label);
        setHeader("authorization", /^\w+ \S/.test(token) ? token : `Bearer ${token}`);
        break;
      }
      case "apiKey": {
        const { name } = credential;
        const key = shown(credential.key, label);
        if (credential.in === "header") setHeader(name, key);
        else if (credential.in === "cookie") setHeader("cookie", `${name}=${cookieValue(key)}`);
        else access.query.push(`${percentEncode(name)}=${key === placeholder ? key : percentEncode(key)}`);
        break;
      }
      case "basic": {
        const login = basicLogin(read(credential.username, label), read(credential.password, label));
        addLogin(secrets, credential, context);
        setHeader("authorization", `Basic ${placeholder ?? login}`);
        break;
      }
      case "oauth": {
        const optional = (source: Source | undefined) => source && read(source, label).trim();
        // A key in JSON may come as an object, and a user's token as the header that it came in.
        const key = credential.privateKey && readSource(credential.privateKey, context, label);
        // There is one Authorization header, so only one client can count.
        access.oauth ??= {
          grant: credential.grant,
          clientId: read(credential.clientId, label).trim(),
          clientSecret: optional(credential.clientSecret),
          privateKey: typeof key === "string" ? key : JSON.stringify(key),
          tokenUrl: httpUrl(read(credential.tokenUrl, label), "the token URL"),
          issuer: optional(credential.issuer),
          scopes: credential.scopes ?? [],
          audience: optional(credential.audience),
          resource: optional(credential.resource),
          subjectToken:
            CallerToken.at(credential.subjectToken, context) ??
            optional(credential.subjectToken)?.replace(/^Bearer +/i, ""),
        };
        // Without it, the call would go out as the client itself.
        if (credential.subjectToken && !access.oauth.subjectToken)
          throw misconfigured(`${label} has an empty subjectToken`);
      }
    }
  }
  return access;
}

function accountOf(credential: Credential): Source | undefined {
  if (credential.type === "basic") return credential.username;
  return credential.type === "oauth" ? credential.clientId : undefined;
}

export type Login = Extract<Credential, { type: "basic" }>;

/** Adds what only the values of a login tell: its encoded form, and whether its user name is the key. */
export function addLogin(secrets: Secrets, { username, password }: Login, context: Context): void {
  const [name, word] = [peek(username, context), peek(password, context)];
  if (name == null) return;
  if (username.secret !== false && isShortPassword(word)) secrets.addValue(name);
  if (word != null) secrets.add(basicLogin(`${username.prefix ?? ""}${name}`, `${password.prefix ?? ""}${word}`));
}

export function basicLogin(username: string, password: string): string {
  return btoa(String.fromCharCode(...new TextEncoder().encode(`${username}:${password}`)));
}

/** Servers compare a session cookie as it is, so it is encoded only if it could not be sent that way. */
function cookieValue(key: string): string {
  return /^[!#-+\--:<-[\]-~]*$/.test(key) ? key : percentEncode(key);
}

export function headerValue(value: string, label: string): string {
  const trimmed = value.trim();
  if (!HEADER_VALUE.test(trimmed)) throw misconfigured(`${label} has a character that HTTP does not allow`);
  return trimmed;
}

function httpUrl(text: string, label: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw misconfigured(`${label} does not start with http:// or https://`);
  if (url.username || url.password) throw misconfigured(`${label} holds a login, which belongs in auth`);
  return url;
}

/** The host's headers and credentials go in last, so that no argument overrides them. */
export function httpRequest(
  built: BuiltRequest,
  access: Access,
  callHeaders?: Record<string, string>,
  maxBytes = DEFAULT_MAX_RESPONSE_BYTES,
  dispatcher?: HttpRequest["dispatcher"],
): HttpRequest {
  const headers: Record<string, string> = Object.assign(
    {},
    DEFAULT_HEADERS,
    built.headers,
    access.headers,
    callHeaders,
  );
  const cookie = withHostPairs(built.cookies, access.cookies, "; ");
  if (cookie) headers.cookie = cookie;
  const query = withHostPairs([built.query], access.query, "&");
  const path = `${access.basePath}${built.path}${query && `?${query}`}` || "/";
  return { origin: access.origin, path, method: built.method, headers, body: built.body, maxBytes, dispatcher };
}

/**
 * Servers differ on which of two pairs with one name counts, so the host's is the only one sent.
 * Each of `own` is pairs joined by `&`, as in a query or an exploded form-style cookie.
 */
function withHostPairs(own: string[], hosts: string[], separator: string): string {
  if (hosts.length === 0) return own.join(separator);
  const nameOf = (pair: string) => pair.split("=", 1)[0]?.trim();
  const taken = hosts.flatMap((pairs) => pairs.split(separator.trim())).map(nameOf);
  const free = own.map((pairs) =>
    pairs
      .split("&")
      .filter((pair) => !taken.includes(nameOf(pair)))
      .join("&"),
  );
  return [...free.filter(Boolean), ...hosts].join(separator);
}
