// Plans the entries of old locks against today's specs.
import { hasErrors } from "../diagnostics/diagnostic.js";
import { planApis } from "../plan/planner.js";
import { SchemaConverter } from "../plan/values/convert.js";
import type { Lock } from "../review/lock.js";
import { literalsByDigest, mapEntrySecrets, mapSettingsSecrets } from "../review/secrets.js";
import type { Replan } from "../review/upgrade.js";
import type { Project } from "./load.js";

export function replanner({ plan, specs }: Project, oldLocks: Lock[]): Replan {
  const converter = new SchemaConverter();
  const names = oldLocks.flatMap(({ tools, workflows }) => Object.keys({ ...tools, ...workflows }));
  // A lock has only a secret's digest, which need not fit where the secret does.
  const literals = literalsByDigest(plan);
  const restored = (digest: unknown) => literals.get(digest) ?? digest;
  return (api, settings, name, entry) => {
    const spec = specs.get(api);
    if (!spec) return undefined;
    const tools = { [name]: mapEntrySecrets(entry, restored) };
    const request = { name: api, spec, settings: mapSettingsSecrets(settings, restored), tools };
    const { plan: again, diagnostics } = planApis([request], names, converter);
    return again.tools[0] && !hasErrors(diagnostics)
      ? { reach: again.tools[0].reach, schemas: again.schemas }
      : undefined;
  };
}
