// Finds the whitelists that a base had and the checkout has not, and tells which of them have only moved.
import fs from "node:fs";
import path from "node:path";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import type { Lock } from "../review/lock.js";
import { bestPairs } from "../review/pairing.js";
import { operationText } from "../runtime/descriptor.js";
import type { Snapshot } from "./base.js";

export interface Locked {
  /** The whitelist. */
  file: string;
  lock: Lock;
}

/** Less alike than this, a whitelist is new, and all its tools are reported as such. */
const LEAST_LIKENESS = 0.5;

export async function goneSince({ files, lockOf }: Snapshot): Promise<Locked[]> {
  const gone: Locked[] = [];
  for (const lockFile of [...files].filter((file) => file.endsWith(".lock.json"))) {
    const names = [".yaml", ".yml", ".json"].map((extension) => lockFile.replace(/\.lock\.json$/, extension));
    const file = names.find((name) => files.has(name));
    if (!file || names.some((name) => fs.existsSync(name))) continue;
    const lock = await lockOf(file).catch((error) => {
      // Other programs have locks too.
      if (!(error instanceof DiagnosticError) || path.basename(lockFile) === "toolmint.lock.json") throw error;
    });
    if (lock) gone.push({ file, lock });
  }
  return gone;
}

const toolsOf = ({ lock }: Locked) =>
  new Set(Object.entries(lock.tools).map(([name, { reach }]) => `${name} ${operationText(reach.request)}`));

/** New whitelist → the one that it was. The most alike are paired first, and then those whose paths share most. */
export function pairMoves(gone: Locked[], fresh: Locked[]): Map<string, Locked> {
  const pairs = fresh.flatMap((now) => {
    const [tools, steps] = [toolsOf(now), now.file.split(path.sep)];
    return gone.map((old) => {
      const before = [...toolsOf(old)];
      const likeness = before.filter((tool) => tools.has(tool)).length / Math.max(before.length, tools.size, 1);
      return { now, old, likeness, nearness: old.file.split(path.sep).filter((step) => steps.includes(step)).length };
    });
  });
  const ranked = pairs
    .filter(({ likeness }) => likeness >= LEAST_LIKENESS)
    .sort((a, b) => b.likeness - a.likeness || b.nearness - a.nearness);
  return new Map(bestPairs(ranked).map(({ now, old }) => [now.file, old]));
}
