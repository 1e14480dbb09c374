// Wires a spec's security schemes to environment variables.

import { inputDescription } from "../plan/descriptions.js";
import { isHttpUrl } from "../spec/access.js";
import { tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import type { Operation, SecurityScheme } from "../spec/types.js";
import type { CredentialEntry } from "../whitelist/schema.js";
import { snakeCase } from "./entry.js";
import { comment, indented, pair } from "./yaml-lines.js";

const PREFIX_MENTIONS = [
  /(?:prefix|prepend)[^.]{0,30}?["'`]([\w-]+) ?["'`]/,
  /["'`](?:Authorization: )?([\w-]+) (?:[<{$]|your)/,
  /\b(Bearer)\b/,
];

/** Lower is likelier to be what a service account is given. */
function rankOf({ carrier, kind, name, description = "" }: SecurityScheme): number {
  if (/deprecated|sudo|impersonat|otp/i.test(`${name} ${description}`)) return 20;
  if (carrier?.type === "basic") return 5;
  if (carrier?.type !== "apiKey") return kind === "oauth" ? 4 : 1;
  return { header: /^authorization$/i.test(carrier.name) ? 2 : 3, query: 6, cookie: 7 }[carrier.in];
}

function usableSchemes(spec: Spec): Map<string, SecurityScheme> {
  const schemes = spec.schemeNames.flatMap((name) => tryRead(() => spec.scheme(name)) ?? []);
  return new Map(schemes.filter(({ carrier }) => carrier).map((scheme) => [scheme.name, scheme]));
}

/** Few schemes that serve every operation, since each one is a secret to hand out. */
function chooseSchemes(schemes: Map<string, SecurityScheme>, operations: Operation[]): Set<string> {
  const chosen = new Set<string>();
  const cost = (names: string[]) =>
    names.reduce((sum, name) => sum + (chosen.has(name) ? 0 : rankOf(schemes.get(name) as SecurityScheme)), 0);
  const demands = operations.map(({ security = [] }) =>
    security.filter((names) => names.length > 0 && names.every((name) => schemes.has(name))),
  );
  for (const alternatives of demands.sort((a, b) => a.length - b.length)) {
    for (const name of alternatives.sort((a, b) => cost(a) - cost(b))[0] ?? []) chosen.add(name);
  }
  // An operation that says nothing of security gets the API's credential.
  if (chosen.size === 0 && operations.some(({ security }) => !security))
    return new Set([...schemes.keys()].sort((a, b) => cost([a]) - cost([b])).slice(0, 1));
  return chosen;
}

function credentialOf({ carrier, tokenUrl, description = "" }: SecurityScheme, stem: string): CredentialEntry {
  const env = (suffix: string) => ({ env: stem.endsWith(`_${suffix}`) ? stem : `${stem}_${suffix}` });
  if (carrier?.type === "basic") return { username: env("USERNAME"), password: env("PASSWORD") };
  if (tokenUrl !== undefined) {
    const client = { clientId: env("CLIENT_ID"), clientSecret: env("CLIENT_SECRET") };
    return isHttpUrl(tokenUrl) ? client : { ...client, tokenUrl: env("TOKEN_URL") };
  }
  if (carrier?.type !== "apiKey") return env("TOKEN");
  if (!/^authorization$/i.test(carrier.name)) return env("KEY");
  // Before OpenAPI 3, a spec could name the header's scheme only in prose.
  const word = PREFIX_MENTIONS.map((mention) => mention.exec(description)?.[1]).find(Boolean);
  return { ...env("TOKEN"), ...(word && { prefix: `${word} ` }) };
}

/** An API's `auth` key. The schemes that it does not need are there as comments. */
export function authLines(spec: Spec, operations: Operation[], envStem: string): string[] {
  const schemes = usableSchemes(spec);
  const chosen = chooseSchemes(schemes, operations);
  const line = (scheme: SecurityScheme) => {
    const isOnly = chosen.size === 1 && chosen.has(scheme.name);
    return pair(
      scheme.name,
      credentialOf(scheme, isOnly ? envStem : `${envStem}_${snakeCase(scheme.name).toUpperCase()}`),
    );
  };
  if (chosen.size === 0) {
    const example = pair("headers", { Authorization: { env: `${envStem}_TOKEN`, prefix: "Bearer " } });
    return ["# No operation asks for a credential that toolmint can send. If the API wants one:", `# ${example}`];
  }
  const all = [...schemes.values()];
  const used = all.filter(({ name }) => chosen.has(name));
  const spare = all.filter(({ name }) => !chosen.has(name)).map((scheme) => `# ${line(scheme)}`);
  return [
    "auth:",
    ...indented(used.flatMap((scheme) => [...comment(inputDescription(scheme.description) ?? ""), line(scheme)])),
    ...indented(spare.length > 0 ? ["# The spec also offers:", ...spare] : []),
  ];
}
