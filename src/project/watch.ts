import { setTimeout as sleep } from "node:timers/promises";
import { fingerprint } from "./fingerprint.js";
import type { FleetResult } from "./fleet.js";
import type { ProjectResult } from "./prepare.js";

const POLL_MS = 200;

/**
 * Generates now, and again whenever an input changes. Polling a few files sees what `fs.watch` misses: a file that
 * an editor replaces, one whose folder is not there yet, and a folder mounted into a container.
 */
export async function* watch<Result extends ProjectResult | FleetResult<ProjectResult>>(
  generate: (accept: boolean) => Promise<Result>,
  acceptsFirst: boolean,
): AsyncGenerator<Result> {
  const watched = new Set<string>();
  // What the user accepts is what they have seen, and not what a spec may gain later.
  for (let accept = acceptsFirst; ; accept = false) {
    const started = Date.now();
    const seen = new Map([...watched].map((file) => [file, fingerprint(file)]));
    const result = await generate(accept);
    const agents = "agents" in result ? result.agents : [result as ProjectResult];
    const inputs = agents.flatMap(({ whitelist, inputFiles }) => [whitelist, ...inputFiles]);
    const faulty = result.diagnostics.flatMap(({ place }) => place?.file ?? []);
    for (const file of [...inputs, ...faulty].filter((name) => !watched.has(name))) {
      watched.add(file);
      seen.set(file, fingerprint(file, started));
    }
    yield result;
    do await sleep(POLL_MS);
    while ([...seen].every(([file, print]) => fingerprint(file) === print));
  }
}
