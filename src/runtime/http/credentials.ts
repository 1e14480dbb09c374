// Chooses a call's credentials: the whitelist's, or those that the host's provider gives for its user.

import type { Call } from "../call.js";
import type { Credential, OperationDescriptor, Scheme, Source, ToolSettings } from "../descriptor.js";
import { misconfigured } from "../failure.js";
import { getOwn } from "../json.js";
import { SECRET_PARTS } from "../sensitive.js";
import { type HostSource, peek } from "../sources.js";
import type { ApiOptions } from "../types.js";
import { type Access, resolveAccess } from "./access.js";

export class Credentials {
  /** API → scheme → credential, over all the tools of a toolset. */
  readonly #byApi = new Map<string, Map<string, Credential>>();
  /** A tool's access is reused for as long as its sources hold the same text. */
  readonly #last = new Map<OperationDescriptor, { access: Access; sources: HostSource[]; values: unknown[] }>();

  constructor(tools: Iterable<Pick<ToolSettings, "api" | "auth">>) {
    for (const { api, auth = [] } of tools) {
      const schemes = this.#byApi.get(api) ?? new Map<string, Credential>();
      for (const credential of auth) schemes.set(credential.scheme, credential);
      this.#byApi.set(api, schemes);
    }
  }

  /** The access that the whitelist gives. */
  configured(call: Call, tool: OperationDescriptor): Access {
    const { context } = call;
    const last = this.#last.get(tool);
    if (last?.sources.every((source, at) => peek(source, context) === last.values[at])) return last.access;

    const access = this.#resolve(call, tool, tool.auth ?? []);
    const credentialParts = [...(tool.auth ?? []), ...this.#credentialsOf(tool.api)].flatMap(Object.values);
    const parts = new Set([tool.baseUrl, ...Object.values(tool.headers ?? {}), ...credentialParts]);
    const sources = [...parts].filter((part): part is HostSource => Boolean(part?.env ?? part?.context));
    const values = sources.map((source) => peek(source, context));
    if (!access.oauth && values.every((value) => typeof value !== "object")) {
      this.#last.set(tool, { access, sources, values });
    }
    return access;
  }

  /** How to ask the host for this call's access, if it is to come from there. */
  provider(call: Call, tool: OperationDescriptor): (() => Promise<Access>) | undefined {
    const provide = call.toolset.apis?.[tool.api]?.credentials;
    if (!provide || !securityOf(tool).some((schemes) => schemes.length > 0)) return undefined;
    return async () => this.#resolve(call, tool, await providedCredentials(call, tool, provide));
  }

  #credentialsOf(api: string): Credential[] {
    return [...(this.#byApi.get(api)?.values() ?? [])];
  }

  #resolve({ toolset, context }: Call, tool: OperationDescriptor, credentials: Credential[]): Access {
    const access = resolveAccess(tool, credentials, toolset.apis?.[tool.api]?.baseUrl, context);
    // An API can echo a credential that this operation is not sent, as a list of keys does.
    for (const credential of this.#credentialsOf(tool.api)) {
      for (const source of SECRET_PARTS.flatMap((part) => (getOwn(credential, part) as Source | undefined) ?? [])) {
        const value = "value" in source ? source.value : peek(source, context);
        if (typeof value === "string") access.secrets.add(value);
      }
    }
    return access;
  }
}

/** How a credential travels. An OAuth client's is a bearer token. */
export function schemeOf(credential: Credential): Scheme {
  const { scheme, type } = credential;
  if (type === "apiKey") return { scheme, type, in: credential.in, name: credential.name };
  return { scheme, type: type === "oauth" ? "bearer" : type };
}

const securityOf = ({ security, auth = [] }: OperationDescriptor) => security ?? [auth.map(schemeOf)];

async function providedCredentials(
  call: Call,
  tool: OperationDescriptor,
  provide: NonNullable<ApiOptions["credentials"]>,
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
        isGiven(one) ? credentialOf(one, getOwn(given, one.scheme)) : auth.find(({ scheme }) => scheme === one.scheme),
      );
      if (credentials.every((credential) => credential !== undefined)) return credentials;
    }
  }
  if (security.some((schemes) => schemes.length === 0)) return [];
  const wanted = security.map((schemes) => schemes.map(({ scheme }) => scheme).join(" and ")).join(", or ");
  throw misconfigured(`the host's credentials provider gave no value for ${wanted}`);
}

function credentialOf(scheme: Scheme, given: unknown): Credential | undefined {
  if (scheme.type === "basic") {
    const [username, password] = [getOwn(given, "username"), getOwn(given, "password")];
    if (typeof username !== "string" || typeof password !== "string" || !(username || password)) return undefined;
    return { scheme: scheme.scheme, type: "basic", username: { value: username }, password: { value: password } };
  }
  if (typeof given !== "string" || !given.trim()) return undefined;
  const source = { value: given };
  return scheme.type === "apiKey" ? { ...scheme, key: source } : { ...scheme, type: "bearer", token: source };
}
