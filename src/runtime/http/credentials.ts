// Chooses a call's credentials: the whitelist's, or those that the host's provider gives for its user.

import type { Call } from "../call.js";
import type { Credential, OperationDescriptor, Scheme, Source } from "../descriptor.js";
import { misconfigured } from "../failure.js";
import { getOwn } from "../json.js";
import { uniqueBy } from "../maps.js";
import { isShortPassword, type SecretHolder, Secrets, secretSourcesOf } from "../secrets.js";
import { isSource, peek } from "../sources.js";
import type { ApiOptions, Context, ToolsetOptions } from "../types.js";
import { type Access, addLogin, type Login, resolveAccess } from "./access.js";

/** Where a source's value comes from, whatever its prefix. The tools of an API repeat its sources. */
function sourceKeyOf(source: Source): string {
  if ("value" in source) return JSON.stringify({ value: source.value });
  return JSON.stringify("env" in source ? { env: source.env, default: source.default } : { context: source.context });
}

type Holder = Pick<OperationDescriptor, "api" | "unsentAuth"> & SecretHolder;

export class Credentials {
  readonly #tools: Holder[];
  #known: { sources: Source[]; logins: Login[] } | undefined;
  /** A tool's access is reused for as long as its sources hold the same text. */
  readonly #last = new Map<OperationDescriptor, { access: Access; sources: Source[]; values: unknown[] }>();

  constructor(tools: Iterable<Holder>) {
    this.#tools = [...tools];
  }

  /** The access that the whitelist gives. */
  configured(call: Call, tool: OperationDescriptor): Access {
    const { context } = call;
    const last = this.#last.get(tool);
    if (last?.sources.every((source, at) => peek(source, context) === last.values[at])) return last.access;

    const access = this.#resolve(call, tool, tool.auth ?? []);
    const sources = last?.sources ?? this.#hostSourcesOf(call, tool);
    const values = sources.map((source) => peek(source, context));
    if (!access.oauth && values.every((value) => typeof value !== "object")) {
      this.#last.set(tool, { access, sources, values });
    }
    return access;
  }

  /** How to ask the host for this call's access, if it is to come from there. */
  provider(call: Call, tool: OperationDescriptor): (() => Promise<Access>) | undefined {
    const provide = providerOf(call.toolset, tool);
    if (!provide) return undefined;
    const configured = (scheme: string) => this.#credentialOf(tool, scheme);
    return async () => this.#resolve(call, tool, await providedCredentials(call, tool, provide, configured));
  }

  /** A tool carries only the schemes of one alternative, so another tool of its API may have this one. */
  #credentialOf(tool: OperationDescriptor, scheme: string): Credential | undefined {
    const isIt = (credential: Credential) => credential.scheme === scheme;
    const holder = tool.auth?.some(isIt)
      ? tool
      : this.#tools.find(({ api, auth }) => api === tool.api && auth?.some(isIt));
    return holder?.auth?.find(isIt);
  }

  /** The secrets of all the toolset's tools. */
  #secrets() {
    if (this.#known) return this.#known;
    const auth = uniqueBy(this.#tools.flatMap(({ auth = [], unsentAuth = [] }) => [...auth, ...unsentAuth]));
    this.#known = {
      sources: uniqueBy([...this.#tools, { auth }].flatMap(secretSourcesOf), sourceKeyOf),
      logins: auth.filter((credential) => credential.type === "basic"),
    };
    return this.#known;
  }

  /** All that a tool's access is read from, and that can change. */
  #hostSourcesOf({ toolset }: Call, tool: OperationDescriptor): Source[] {
    const { sources, logins } = this.#secrets();
    const credentialParts = [...(tool.auth ?? []), ...logins].flatMap(Object.values);
    const baseUrl = toolset.apis?.[tool.api]?.baseUrl ?? tool.baseUrl;
    const own = [baseUrl, ...Object.values(tool.headers ?? {}), ...credentialParts, ...secretSourcesOf(tool)];
    return uniqueBy([...own.filter(isSource), ...sources], sourceKeyOf).filter((source) => !("value" in source));
  }

  #resolve({ toolset, context }: Call, tool: OperationDescriptor, credentials: Credential[]): Access {
    const access = resolveAccess(tool, credentials, toolset.apis?.[tool.api]?.baseUrl, context);
    // An API can echo a secret that this operation is not sent, as a list of keys or of settings does.
    this.everySecret(context, access.secrets);
    return access;
  }

  /** Adds what the sources of all the toolset's secrets hold now. */
  everySecret(context: Context, secrets = new Secrets()): Secrets {
    const { sources, logins } = this.#secrets();
    for (const source of sources) secrets.addValue(peek(source, context));
    for (const login of logins) addLogin(secrets, login, context);
    return secrets;
  }
}

/** How a credential travels. An OAuth client's is a bearer token. */
function schemeOf(credential: Credential): Scheme {
  const { scheme, type } = credential;
  if (type === "apiKey") return { scheme, type, in: credential.in, name: credential.name };
  return { scheme, type: type === "oauth" ? "bearer" : type };
}

const securityOf = ({ security, auth = [] }: OperationDescriptor) => security ?? [auth.map(schemeOf)];

/** The host's provider, if the tool takes any credential. */
export function providerOf({ apis }: ToolsetOptions, tool: OperationDescriptor): ApiOptions["credentials"] {
  const provide = apis?.[tool.api]?.credentials;
  return provide && securityOf(tool).some((schemes) => schemes.length > 0) ? provide : undefined;
}

async function providedCredentials(
  call: Call,
  tool: OperationDescriptor,
  provide: NonNullable<ApiOptions["credentials"]>,
  configured: (scheme: string) => Credential | undefined,
): Promise<Credential[]> {
  const { auth = [] } = tool;
  const security = securityOf(tool);
  const answer = await call.askHost(
    () => provide(call.context, { tool: call.name, signal: call.deadline.signal }),
    () => misconfigured("the host's credentials provider failed"),
  );
  const alone = security.find((schemes) => schemes.length === 1 && schemes[0]?.type !== "basic")?.[0]?.scheme;
  const given = typeof answer === "string" ? { [alone ?? ""]: answer } : answer;

  // A user for whom the host has nothing must not act with the whitelist's own credentials.
  if (given) {
    const isGiven = ({ scheme }: { scheme: string }) => Object.hasOwn(given, scheme);
    for (const schemes of security.filter((alternative) => alternative.some(isGiven))) {
      const credentials = schemes.map((one) =>
        isGiven(one)
          ? credentialOf(one, getOwn(given, one.scheme), configured(one.scheme))
          : auth.find(({ scheme }) => scheme === one.scheme),
      );
      if (credentials.every((credential) => credential !== undefined)) return credentials;
    }
  }
  if (security.some((schemes) => schemes.length === 0)) return [];
  const wanted = security.map((schemes) => schemes.map(({ scheme }) => scheme).join(" and ")).join(", or ");
  throw misconfigured(`the host's credentials provider gave no value for ${wanted}`);
}

function credentialOf(scheme: Scheme, given: unknown, configured: Credential | undefined): Credential | undefined {
  if (scheme.type === "basic") {
    const [username, password] = [getOwn(given, "username"), getOwn(given, "password")];
    if (typeof username !== "string" || typeof password !== "string" || !(username || password)) return undefined;
    // These are no literals of the whitelist's, so only the password's length says if it is a dummy.
    const name = { value: username, secret: isShortPassword(password) };
    return { scheme: scheme.scheme, type: "basic", username: name, password: { value: password } };
  }
  if (typeof given !== "string" || !given.trim()) return undefined;
  const { prefix = "" } = (getOwn(configured, "key") ?? getOwn(configured, "token") ?? {}) as Partial<Source>;
  // A provider that writes the prefix itself is not given a second.
  const source = { value: given.startsWith(prefix) ? given.slice(prefix.length) : given, prefix };
  return scheme.type === "apiKey" ? { ...scheme, key: source } : { ...scheme, type: "bearer", token: source };
}
