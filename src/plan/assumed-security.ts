// The API's credential: what is sent where its spec does not say which.
import type { Scheme } from "../runtime/descriptor.js";
import { getOrInsert, groupBy, uniqueBy } from "../runtime/maps.js";
import { tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import type { Access } from "./access.js";
import { memoisedByObject } from "./memoised.js";

const carrierOf = (spec: Spec, name: string) => tryRead(() => spec.scheme(name))?.carrier;

const placeOf = (carrier: Scheme) =>
  carrier.type === "apiKey" ? `${carrier.in} ${carrier.name.toLowerCase()}` : "header authorization";

/** The alternatives that toolmint can send, each with the paths of the operations that state it. */
const statedIn = memoisedByObject((spec: Spec) => {
  const stated = new Map<string, { names: string[]; paths: string[] }>();
  // A single scheme leaves no choice, and the rest of the spec can stay unread.
  for (const listed of spec.schemeNames.length === 1 ? [] : spec.operations()) {
    for (const all of spec.securityOf(listed) ?? []) {
      const names = all.filter((name) => carrierOf(spec, name)).sort();
      if (names.length > 0) getOrInsert(stated, `${names}`, () => ({ names, paths: [] })).paths.push(listed.path);
    }
  }
  return [...stated.values()];
});

/**
 * Alternatives, as an operation would state them. The one that most operations take comes first, so that a credential
 * for the few, such as an administrator's, is not spread. A tie goes to the one on this path, and then by `auth`.
 */
export function assumedSecurity(spec: Spec, { credentials, headers = {} }: Access, path?: string): string[][] {
  const configured = [...credentials.keys()].filter((name) => carrierOf(spec, name));
  const declared = spec.schemeNames.filter((name) => carrierOf(spec, name));
  if (configured.length + declared.length === 0) return [];
  const placeOfScheme = (name: string) => placeOf(carrierOf(spec, name) as Scheme);
  // Then the whitelist has chosen what goes with every call, which may be a user's own token.
  const taken = Object.keys(headers).map((name) => `header ${name.toLowerCase()}`);
  if ([...configured, ...declared].some((name) => taken.includes(placeOfScheme(name)))) return [];

  const inAuth = (names: string[]) => [...configured, ...names].findIndex((name) => names.includes(name));
  const stated = statedIn(spec)
    .toSorted(
      (a, b) =>
        b.paths.length - a.paths.length ||
        Number(b.paths.some((each) => each === path)) - Number(a.paths.some((each) => each === path)) ||
        inAuth(a.names) - inAuth(b.names) ||
        (`${a.names}` < `${b.names}` ? -1 : 1),
    )
    .map(({ names }) => names);
  const isCovered = stated.some((names) => names.every((name) => credentials.has(name)));
  // Credentials that no operation asks for can only be meant for those that say nothing.
  const together = [...groupBy(configured, placeOfScheme).values()].flatMap((rivals) => rivals.slice(0, 1));
  const fromAuth = isCovered || together.length === 0 ? [] : [together];
  return uniqueBy([...fromAuth, ...(stated.length > 0 ? stated : declared.sort().map((name) => [name]))]);
}
