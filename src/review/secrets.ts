// Finds the secrets that a whitelist spells out, and stands a digest in for each.

import type { Reach } from "../plan/types.js";
import { isSecretHeader, SECRET_PARTS, sensitivityOf } from "../runtime/sensitive.js";
import type { ApiSettings, ToolEntry } from "../whitelist/schema.js";

export { isSecretHeader };

/** Called with each literal secret and its keys in the whitelist. It returns what stands in its place. */
export type SecretVisitor = (secret: unknown, keys: (string | number)[]) => unknown;

const DIGEST = /^sha256-[\da-f]{24}$/;
const URL_LOGIN = /^([a-z][\w+.-]*:\/\/)([^/?#]+)@/i;

/** A digest stays as it is, so that an entry read from a lock plans to what the lock holds. */
export function digest(secret: unknown): string {
  if (typeof secret === "string" && DIGEST.test(secret)) return secret;
  // Most whitelists have no literal secret, and need not wait for this module.
  const { createHash } = process.getBuiltinModule("node:crypto");
  return `sha256-${createHash("sha256").update(JSON.stringify(secret)).digest("hex").slice(0, 24)}`;
}

type Keys = Parameters<SecretVisitor>[1];
type Loose = Record<string, unknown>;

const isObject = (value: unknown): value is Loose => typeof value === "object" && value !== null;
const isSecretName = (name: string) => sensitivityOf(name) === "secret";
const mapEntries = (object: unknown, change: (value: unknown, key: string) => unknown) =>
  isObject(object) ? Object.fromEntries(Object.entries(object).map(([key, v]) => [key, change(v, key)])) : object;

/** A source is a literal, or an object that may have a `value`. */
function inSource(source: unknown, keys: Keys, visit: SecretVisitor): unknown {
  const value = isObject(source) ? source.value : source;
  if (value === undefined || value === null || value === "" || typeof value === "boolean") return source;
  return isObject(source) ? { ...source, value: visit(value, keys) } : visit(value, keys);
}

function inUrl(source: unknown, keys: Keys, visit: SecretVisitor): unknown {
  const hideLogin = (url: unknown) =>
    typeof url === "string" ? url.replace(URL_LOGIN, (_, scheme, login) => `${scheme}${visit(login, keys)}@`) : url;
  return isObject(source) && "value" in source ? { ...source, value: hideLogin(source.value) } : hideLogin(source);
}

const inCredential = (credential: unknown, keys: Keys, visit: SecretVisitor) =>
  mapEntries(inSource(credential, keys, visit), (part, key) => {
    if (key === "tokenUrl") return inUrl(part, [...keys, key], visit);
    return SECRET_PARTS.includes(key) ? inSource(part, [...keys, key], visit) : part;
  });

const inHeaders = (headers: unknown, visit: SecretVisitor) =>
  mapEntries(headers, (source, name) =>
    isSecretHeader(name, source) ? inSource(source, ["headers", name], visit) : source,
  );

const inBindings = (bindings: unknown, keys: Keys, visit: SecretVisitor) =>
  mapEntries(bindings, (source, name) => (isSecretName(name) ? inSource(source, [...keys, name], visit) : source));

export function mapSettingsSecrets(settings: ApiSettings, visit: SecretVisitor): ApiSettings {
  return {
    ...settings,
    baseUrl: inUrl(settings.baseUrl, ["baseUrl"], visit),
    auth: mapEntries(settings.auth, (credential, scheme) => inCredential(credential, ["auth", scheme], visit)),
    headers: inHeaders(settings.headers, visit),
    bind: inBindings(settings.bind, ["bind"], visit),
  } as ApiSettings;
}

export function mapEntrySecrets(entry: ToolEntry, visit: SecretVisitor): ToolEntry {
  const input = Array.isArray(entry.input)
    ? entry.input.map((item, index) => inBindings(item, ["input", index], visit))
    : inBindings(entry.input, ["input"], visit);
  return { ...entry, input } as ToolEntry;
}

export function reachWithoutSecrets(reach: Reach): Reach {
  const inputs = reach.request.inputs?.map((placement) =>
    isSecretName(placement.to.at(-1) ?? "") ? inSource(placement, [], digest) : placement,
  );
  return {
    ...reach,
    baseUrl: inUrl(reach.baseUrl, [], digest),
    auth: reach.auth?.map((credential) => inCredential(credential, [], digest)),
    headers: inHeaders(reach.headers, digest),
    request: { ...reach.request, inputs },
  } as Reach;
}
