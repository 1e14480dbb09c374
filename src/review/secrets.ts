// Finds the secrets that a whitelist spells out, and stands a digest in for each.

import { sha256 } from "#platform";
import type { Plan, Reach } from "../plan/types.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { isObject } from "../runtime/json.js";
import {
  isSecretFilter,
  isSecretHeader,
  isSecretInput,
  isSecretPart,
  isSecretPlacement,
  isSecretUrl,
} from "../runtime/sensitive.js";
import { isSource } from "../runtime/sources.js";
import type { ApiSettings, ToolEntry } from "../whitelist/schema.js";
import { mapValues } from "./sets.js";

type Keys = (string | number)[];

/** Called with each literal secret and its keys in the whitelist. It returns what stands in its place. */
export type SecretVisitor = (secret: unknown, keys: Keys) => unknown;

const DIGEST = /^sha256-[\da-f]{24}$/;
const URL_PATH = /^([a-z][\w+.-]*:\/\/[^/]+\/)(.+)/i;
const URL_LOGIN = /^([a-z][\w+.-]*:\/\/)([^/?#]+)@/i;

/** A digest stays as it is, so that an entry read from a lock plans to what the lock holds. */
export function digest(secret: unknown): string {
  if (typeof secret === "string" && DIGEST.test(secret)) return secret;
  return `sha256-${sha256(JSON.stringify(secret)).slice(0, 24)}`;
}

const mapEntries = (object: unknown, change: (value: unknown, key: string) => unknown) =>
  isObject(object) ? mapValues(object, change) : object;

/** Changes the text that a source spells out: all of it, its `value`, or the `default` of its variable. */
function mapLiteral(source: unknown, change: (literal: unknown) => unknown): unknown {
  const key = isObject(source) && source.env !== undefined ? "default" : "value";
  const literal = isObject(source) ? source[key] : source;
  if (literal === undefined || literal === null || literal === "" || typeof literal === "boolean") return source;
  return isObject(source) ? { ...source, [key]: change(literal) } : change(literal);
}

const inSource = (source: unknown, keys: Keys, visit: SecretVisitor) =>
  mapLiteral(source, (secret) => visit(secret, keys));

/** It stays a URL, so that a reviewer sees where requests go. */
const inUrl = (source: unknown, keys: Keys, visit: SecretVisitor) =>
  mapLiteral(source, (url) => {
    if (typeof url !== "string") return url;
    const shown = url.replace(URL_LOGIN, (_, scheme, login) => `${scheme}${visit(login, keys)}@`);
    return isSecretUrl(source) ? shown.replace(URL_PATH, (_, origin, path) => `${origin}${visit(path, keys)}`) : shown;
  });

/** In a whitelist, a token or key is the credential itself. */
const inCredential = (credential: unknown, keys: Keys, visit: SecretVisitor) =>
  mapEntries(
    isSecretPart({ token: credential }, "token") ? inSource(credential, keys, visit) : credential,
    (part, key) => {
      if (key === "tokenUrl") return inUrl(part, [...keys, key], visit);
      return isSecretPart(credential, key) ? inSource(part, [...keys, key], visit) : part;
    },
  );

/** In a map from names to sources. */
const inSources = (isSecret: typeof isSecretInput, sources: unknown, keys: Keys, visit: SecretVisitor) =>
  mapEntries(sources, (source, name) => (isSecret(name, source) ? inSource(source, [...keys, name], visit) : source));

export function mapSettingsSecrets(settings: ApiSettings, visit: SecretVisitor): ApiSettings {
  return {
    ...settings,
    baseUrl: inUrl(settings.baseUrl, ["baseUrl"], visit),
    auth: mapEntries(settings.auth, (credential, scheme) => inCredential(credential, ["auth", scheme], visit)),
    headers: inSources(isSecretHeader, settings.headers, ["headers"], visit),
    bind: inSources(isSecretInput, settings.bind, ["bind"], visit),
  } as ApiSettings;
}

/** In a tool's entry or a workflow's. */
export function mapTargetSecrets<Entry extends Pick<ToolEntry, "target">>(entry: Entry, visit: SecretVisitor): Entry {
  const { target } = entry;
  if (typeof target !== "object") return entry;
  return { ...entry, target: { ...target, where: inSources(isSecretInput, target.where, ["target", "where"], visit) } };
}

export function mapEntrySecrets(entry: ToolEntry, visit: SecretVisitor): ToolEntry {
  const input = Array.isArray(entry.input)
    ? entry.input.map((item, index) => inSources(isSecretInput, item, ["input", index], visit))
    : inSources(isSecretInput, entry.input, ["input"], visit);
  const where = inSources(isSecretInput, entry.where, ["where"], visit);
  return { ...mapTargetSecrets(entry, visit), input, where } as ToolEntry;
}

/** The secrets that a whitelist spells out, each under what a lock has in its place. */
export function literalsByDigest({ apis, tools }: Plan): Map<unknown, unknown> {
  const literals = new Map<unknown, unknown>();
  const keep = (secret: unknown) => literals.set(digest(secret), secret);
  for (const { settings } of apis) mapSettingsSecrets(settings, keep);
  for (const { entry } of tools) mapEntrySecrets(entry, keep);
  return literals;
}

const requestWithoutSecrets = (request: Reach["request"]) => ({
  ...request,
  inputs: request.inputs?.map((placement) =>
    isSource(placement) && isSecretPlacement(placement) ? inSource(placement, [], digest) : placement,
  ),
});

const filtersWithoutSecrets = <Filter extends { path: FieldPath }>(filters: Filter[] | undefined) =>
  filters?.map((filter) => (isSecretFilter(filter) ? (inSource(filter, [], digest) as Filter) : filter));

export const targetWithoutSecrets = (target: Reach["target"]) =>
  target && { ...target, where: filtersWithoutSecrets(target.where) };

export function reachWithoutSecrets(reach: Reach): Reach {
  const { merge } = reach;
  return {
    ...reach,
    baseUrl: inUrl(reach.baseUrl, [], digest),
    auth: reach.auth?.map((credential) => inCredential(credential, [], digest)),
    headers: inSources(isSecretHeader, reach.headers, ["headers"], digest),
    request: requestWithoutSecrets(reach.request),
    merge: merge && { ...merge, request: requestWithoutSecrets(merge.request) },
    where: filtersWithoutSecrets(reach.where),
    target: targetWithoutSecrets(reach.target),
  } as Reach;
}

/** `old` with the literal of `now`, if one is the other's digest. */
function withLiteralOf(old: unknown, now: unknown): unknown {
  if (!isObject(old) || !isObject(now)) return old;
  const literal = now.value ?? now.default;
  return literal === undefined
    ? old
    : mapLiteral(old, (before) => (digest(before) === digest(literal) ? literal : before));
}

/**
 * What counts as a secret differs between releases, so one lock may hold a value and another its digest. This gives
 * `old` with each such value written as `now` has it, after which the two compare as equal.
 */
export function withSecretsAsIn(old: Reach, now: Reach): Reach {
  const placements = new Map(now.request.inputs?.map((placement) => [String(placement.to), placement]));
  const inputs = old.request.inputs?.map((placement) => withLiteralOf(placement, placements.get(String(placement.to))));
  const auth = old.auth?.map((credential) => {
    const current: Record<string, unknown> | undefined = now.auth?.find(({ scheme }) => scheme === credential.scheme);
    return mapEntries(credential, (part, key) => withLiteralOf(part, current?.[key]));
  });
  const headers = mapEntries(old.headers, (source, name) => withLiteralOf(source, now.headers?.[name]));
  return { ...old, auth, headers, request: { ...old.request, inputs } } as Reach;
}
