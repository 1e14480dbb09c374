// Rules about the operation, and the credentials that reach it.
import type { Place } from "../../diagnostics/diagnostic.js";
import type { ApiPlan, ToolPlan } from "../../plan/types.js";
import { operationText, type Source } from "../../runtime/descriptor.js";
import { secretSourcesOf } from "../../runtime/secrets.js";
import { mapEntrySecrets, mapSettingsSecrets, mapTargetSecrets, type SecretVisitor } from "../secrets.js";
import { codeSpan, fixedUrl } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import { isTool, type Judged, type JudgedTool } from "./judged.js";

const LOOPBACK = /^(localhost\.?|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

function literalSecrets(walk: (visit: SecretVisitor) => unknown, placeOf: (...keys: (string | number)[]) => Place) {
  const found: RawFinding[] = [];
  walk((secret, keys) => {
    const subject = keys.filter((key) => typeof key === "string").join(".");
    found.push({
      rule: "literal-secret",
      subject,
      place: placeOf(...keys),
      message: `${codeSpan(subject)} spells out a secret, which anyone who reads the repository can use.`,
      fix: "Read it with `{ env: NAME }`, and replace the secret if it was ever committed.",
    });
    return secret;
  });
  return found;
}

export function* checkOperation({ plan: tool }: JudgedTool): Iterable<RawFinding> {
  const operation = codeSpan(operationText(tool.operation));
  if (tool.operation.deprecated) {
    yield {
      rule: "deprecated-operation",
      place: tool.placeOf("operation"),
      message: `The spec marks ${operation} as deprecated.`,
      fix: "Move to its successor; `toolmint list` finds operations.",
    };
  }
}

export const checkSecrets = (judged: Judged): RawFinding[] =>
  literalSecrets(
    (visit) =>
      isTool(judged) ? mapEntrySecrets(judged.plan.entry, visit) : mapTargetSecrets(judged.plan.entry, visit),
    judged.plan.placeOf,
  );

/** The origin of a fixed URL that is neither encrypted nor on this machine. */
function exposedOrigin(source: Source | undefined): string | undefined {
  const url = fixedUrl(source);
  return url?.protocol === "http:" && !LOOPBACK.test(url.hostname) ? url.origin : undefined;
}

export function* checkApi(api: ApiPlan, tools: ToolPlan[]): Iterable<RawFinding> {
  yield* literalSecrets((visit) => mapSettingsSecrets(api.settings, visit), api.placeOf);

  const exposed = new Map<string | undefined, string[]>();
  for (const { reach } of tools) {
    const { auth = [], baseUrl } = reach;
    const sendsSecret = auth.length > 0 || secretSourcesOf(reach).length > 0;
    if (sendsSecret) exposed.set(exposedOrigin(baseUrl), [api.settings.baseUrl ? "baseUrl" : "spec"]);
    for (const credential of auth) {
      if (credential.type === "oauth") exposed.set(exposedOrigin(credential.tokenUrl), ["auth", credential.scheme]);
    }
  }
  for (const [origin, keys] of exposed) {
    if (origin === undefined) continue;
    yield {
      rule: "plain-http",
      subject: origin,
      place: api.placeOf(...keys),
      message: `Credentials go to ${codeSpan(origin)} unencrypted.`,
      fix: `Give an https ${keys[0] === "auth" ? "tokenUrl" : "baseUrl"}.`,
    };
  }
}
