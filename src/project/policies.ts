// What policies have against a whitelist, and against themselves. Their code is loaded only where there is one.
import fs from "node:fs";
import path from "node:path";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { foldersUpFrom, policyFilesOver } from "../whitelist/locate.js";
import { isFile, realPath } from "./files.js";
import type { Project } from "./load.js";

export async function breachErrors({ plan, policies }: Project): Promise<Diagnostic[]> {
  if (policies.length === 0) return [];
  const { breachesOf } = await import("../policy/breaches.js");
  return breachesOf(plan, policies).map(({ message, fix, place, tool }) => ({
    severity: "error",
    message,
    hint: fix,
    place,
    tool,
  }));
}

const MAY_NAME_A_POLICY = /^(?!.*\.lock\.json$).*(toolmint|polic).*\.(ya?ml|json|txt)$/i;

function filesBeside(folder: string): string[] {
  try {
    return fs.readdirSync(folder).map((name) => path.join(folder, name));
  } catch {
    // One may pass through a folder that one may not list.
    return [];
  }
}

/** Among `allFiles`, and where a policy over these whitelists would stand. */
async function strayPolicies(whitelists: string[], allFiles: string[] = []): Promise<Diagnostic[]> {
  const above = new Set(whitelists.flatMap((file) => foldersUpFrom(path.dirname(file))));
  const files = new Set([...[...above].flatMap(filesBeside), ...allFiles]);
  const inUse = new Set([...whitelists, ...whitelists.flatMap((file) => policyFilesOver(file))].map(realPath));
  const candidates = [...files].filter(
    (file) => MAY_NAME_A_POLICY.test(path.basename(file)) && isFile(file) && !inUse.has(realPath(file)),
  );
  if (candidates.length === 0) return [];
  const { strayPolicy } = await import("../policy/strays.js");
  return candidates.flatMap((file) => strayPolicy(file) ?? []);
}

/** What guards nothing. `projects` are those of `whitelists` that could be read, and a whole fleet has `allFiles`. */
export async function idlePolicies(
  whitelists: string[],
  projects: Project[],
  allFiles?: string[],
): Promise<Diagnostic[]> {
  const strays = await strayPolicies(whitelists, allFiles);
  if (projects.every(({ policies }) => policies.length === 0)) return strays;
  const { unmatchedGlobs } = await import("../policy/unmatched.js");
  const whole = projects.length === whitelists.length ? "all" : "unreadable";
  return [...strays, ...unmatchedGlobs(projects, allFiles ? whole : "some")];
}
