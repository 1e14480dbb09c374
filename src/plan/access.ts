// Where an API is, and the credentials and headers that go with each call.
import { didYouMean } from "../diagnostics/suggest.js";
import type { Credential, Scheme, Source, ToolSettings } from "../runtime/descriptor.js";
import { isHttpUrl } from "../spec/access.js";
import type { Spec } from "../spec/spec.js";
import type { Operation, SecurityScheme } from "../spec/types.js";
import type { ApiSettings, CredentialEntry, SourceEntry } from "../whitelist/schema.js";
import { assumedSecurity } from "./assumed-security.js";
import { defined, nonEmpty } from "./compact.js";
import { listNames, type Reporter } from "./reporter.js";

export interface Access {
  baseUrl: Source | undefined;
  headers: ToolSettings["headers"];
  /** A scheme maps to nothing where the whitelist's entry for it is at fault. */
  credentials: Map<string, Credential | undefined>;
}

const FRAMING_HEADERS = /^(connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;
const GIVE_SOURCE = "Give it a source, such as { env: NAME }.";

export const sourceOf = (given: string | SourceEntry) =>
  (typeof given === "string" ? { value: given } : defined(given)) as Source;

/** The text that a source gives without the host, if any: its value, or its variable's default. */
function literalTexts(source: Source): string[] {
  if ("context" in source) return [];
  const literal = "value" in source ? source.value : source.default;
  return literal === undefined ? [] : [`${source.prefix ?? ""}${literal}`];
}

export function planAccess(spec: Spec, settings: ApiSettings, report: Reporter): Access {
  const baseUrl = settings.baseUrl === undefined ? undefined : sourceOf(settings.baseUrl);
  if (baseUrl && !literalTexts(baseUrl).every(isHttpUrl)) {
    report.error(
      ["baseUrl"],
      "baseUrl must be an http or https URL, without a query or fragment.",
      "To read it from the environment, write { env: NAME }.",
    );
  }
  const headers = Object.entries(settings.headers ?? {}).map(([name, given], index, all) => {
    const source = sourceOf(given);
    if (FRAMING_HEADERS.test(name))
      report.error(["headers", name], `The header ${name} belongs to the connection, and cannot be set.`);
    if (all.findIndex(([other]) => other.toLowerCase() === name.toLowerCase()) < index)
      report.error(["headers", name], `The header ${name} is given twice.`);
    if (/[^\t -~\xa0-\xff]/.test(`${source.prefix ?? ""}${literalTexts(source)}`)) {
      report.error(
        ["headers", name],
        `The header ${name} has a line break, or another character that a header cannot hold.`,
      );
    }
    return [name, source] as const;
  });
  const base = settings.baseUrl ?? spec.server;
  const fixedBase = typeof base === "string" ? base : undefined;
  const credentials = Object.entries(settings.auth ?? {}).map(([name, entry]) => {
    const scheme = spec.scheme(name);
    const known = spec.schemeNames;
    const hint =
      known.length === 0
        ? "It declares none. Send a token with headers, or add a scheme to components.securitySchemes in an overlay, such as basic: { type: http, scheme: basic }."
        : (didYouMean(name, known) ?? `It has ${listNames(known)}.`);
    const fail = (message: string, advice?: string) => report.error(["auth", name], message, advice);
    return [
      name,
      scheme ? credentialOf(scheme, entry, fixedBase, fail) : fail(`The spec has no security scheme ${name}.`, hint),
    ] as const;
  });
  return { baseUrl, headers: nonEmpty(headers) && Object.fromEntries(headers), credentials: new Map(credentials) };
}

const absoluteUrl = (url: string, base = "") =>
  URL.canParse(url) ? url : URL.parse(url, base.replace(/\/*$/, "/"))?.href;

/** What keeps an OAuth client's keys from fitting its grant. */
function clientFault(
  client: Extract<CredentialEntry, { clientId: unknown }>,
): [fault: string, hint?: string] | undefined {
  const { grant, clientSecret, privateKey, subjectToken } = client;
  if (client.issuer && !privateKey)
    return ["has an issuer, and no privateKey", "issuer is the audience of what a key signs. Did you mean audience?"];
  if (grant === "jwt-bearer") {
    if (subjectToken)
      return [
        "acts as itself under jwt-bearer, so it takes no subjectToken",
        "To act for a user, leave grant out, or use on-behalf-of.",
      ];
    return privateKey ? undefined : ["needs a privateKey for jwt-bearer"];
  }
  if (clientSecret && privateKey)
    return ["has both a clientSecret and a privateKey", "A client signs in with one of them."];
  // Only RFC 8693 lets a user's token be the whole proof.
  if (!clientSecret && !privateKey && (grant || !subjectToken)) return ["needs a clientSecret or a privateKey"];
  if (grant !== "on-behalf-of") return undefined;
  if (!subjectToken)
    return ["needs a subjectToken for on-behalf-of", "Give it the user's token, such as { context: userToken }."];
  if (!client.scopes?.length && !client.resource)
    return ["needs scopes for on-behalf-of", "They say which API the token is for."];
  return undefined;
}

function credentialOf(
  { name, carrier, tokenUrl }: SecurityScheme,
  entry: CredentialEntry,
  /** What a relative token URL in the spec starts from, where that is known before a call. */
  baseUrl: string | undefined,
  fail: (message: string, hint?: string) => undefined,
): Credential | undefined {
  const scheme = name;
  if (!carrier)
    return fail(
      `toolmint cannot make a credential for the scheme ${name}.`,
      "Send it with headers, or give the toolset a dispatcher for mutual TLS.",
    );
  if ("username" in entry) {
    if (carrier.type !== "basic")
      return fail(`${name} is not basic authentication, so it takes no username.`, GIVE_SOURCE);
    return { scheme, type: "basic", username: sourceOf(entry.username), password: sourceOf(entry.password) };
  }
  if (carrier.type === "basic") return fail(`${name} is basic authentication.`, "Give it { username, password }.");
  if ("clientId" in entry) {
    const url = entry.tokenUrl ?? (tokenUrl && absoluteUrl(tokenUrl, baseUrl));
    if (carrier.type !== "bearer") return fail(`${name} is an API key, so it takes no clientId.`, GIVE_SOURCE);
    if (url === undefined || !literalTexts(sourceOf(url)).every((text) => /^https?:\/\//i.test(text)))
      return fail(`${name} needs a tokenUrl that is an http or https URL.`);
    const [fault, hint = GIVE_SOURCE] = clientFault(entry) ?? [];
    if (fault) return fail(`${name} ${fault}.`, hint);
    const optional = (given: string | SourceEntry | undefined) => (given === undefined ? undefined : sourceOf(given));
    return defined<Credential>({
      scheme,
      type: "oauth",
      grant: entry.grant,
      clientId: sourceOf(entry.clientId),
      clientSecret: optional(entry.clientSecret),
      privateKey: optional(entry.privateKey),
      tokenUrl: sourceOf(url),
      issuer: optional(entry.issuer),
      scopes: entry.scopes,
      audience: optional(entry.audience),
      resource: optional(entry.resource),
      subjectToken: optional(entry.subjectToken),
    });
  }
  return carrier.type === "apiKey"
    ? { ...carrier, key: sourceOf(entry) }
    : { scheme, type: "bearer", token: sourceOf(entry) };
}

export interface OperationSecurity {
  auth: Credential[] | undefined;
  security: Scheme[][] | undefined;
  /** Every scheme that the operation or the whitelist mentions. None of their parameters is an argument. */
  schemes: Scheme[];
}

const isSameOrigin = (a = "", b = "") => URL.parse(a)?.origin === URL.parse(b)?.origin;

export function planSecurity(spec: Spec, operation: Operation, access: Access, report: Reporter): OperationSecurity {
  const { credentials } = access;
  // Mutual TLS is the dispatcher's business.
  const stated = operation.security?.map((names) => names.filter((name) => spec.scheme(name)?.kind !== "mutualTLS"));
  // A server of an operation's own may be somebody else's.
  const isAtApi = access.baseUrl !== undefined || isSameOrigin(operation.server, spec.server);
  const alternatives = stated ?? (isAtApi ? assumedSecurity(spec, access, operation.path) : []);
  const chosen = alternatives.find((names) => names.length > 0 && names.every((name) => credentials.has(name)));
  // A credential that is at fault has been reported, and may be the one that was meant.
  const isConfigured = credentials.size > 0 && [...credentials.values()].every(Boolean);
  if (!chosen && isConfigured && alternatives.length > 0 && alternatives.every((names) => names.length > 0)) {
    const needed = alternatives.map((names) => names.join(" and ")).join(", or ");
    const message = `This operation needs ${needed}, and the API's auth has only ${listNames(credentials.keys())}.`;
    const canBeMet = alternatives.some((names) => names.every((name) => spec.scheme(name)?.carrier));
    if (canBeMet) report.error(["operation"], message, "Add what it needs to auth.");
    else
      report.warn(
        ["operation"],
        message,
        "toolmint cannot make that credential, and sends none. Send it with headers.",
      );
  }
  const carriersOf = (names: string[]) => names.flatMap((name) => spec.scheme(name)?.carrier ?? []);
  const offered = alternatives.filter((names) => carriersOf(names).length === names.length);
  return {
    auth: chosen?.flatMap((name) => credentials.get(name) ?? []),
    security: offered.some((names) => names.length > 0) ? offered.map(carriersOf) : undefined,
    schemes: carriersOf([...(stated ?? []).flat(), ...credentials.keys()]),
  };
}

/** The context keys that these sources read. */
export function contextKeysOf({ baseUrl, headers = {} }: Access, auth: Credential[] = []): string[] {
  const parts: unknown[] = [baseUrl, ...Object.values(headers), ...auth.flatMap(Object.values)];
  return parts.flatMap((part) => (part as { context?: string } | undefined)?.context ?? []);
}
