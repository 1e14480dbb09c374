// Writes the tools and the lock, once or whenever an input changes.

import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { fingerprint, uninterrupted, writeFiles } from "./files.js";
import type { FleetResult } from "./fleet.js";
import { checkZod } from "./out-dir.js";
import { type ProjectOptions, type ProjectResult, prepareEach, report, withoutContent } from "./prepare.js";

export interface GenerateOptions extends ProjectOptions {
  /** Allows what a change of spec has widened in these tools. `true` allows it in all, and a lock that is missing. */
  accept?: boolean | string[] | undefined;
}

type Accept = NonNullable<GenerateOptions["accept"]>;

const isAccepted = ({ tool }: Diagnostic, accept: Accept) =>
  Array.isArray(accept) ? tool !== undefined && accept.includes(tool) : accept;

function unknownTools(accept: Accept, results: ProjectResult[]): Diagnostic[] {
  // A whitelist with errors may have tools that could not be planned.
  if (!Array.isArray(accept) || results.some(({ ok }) => !ok)) return [];
  const known = results.flatMap(({ tools }) => tools);
  return accept
    .filter((name) => !known.includes(name))
    .map((name) => ({
      severity: "error",
      message: `There is no tool named "${name}" to accept.`,
      hint: didYouMean(name, known) ?? "Name each tool as a word of its own, after --accept.",
    }));
}

/** With any error in any whitelist, it writes nothing. */
export async function generateEach(
  files: string[],
  options: GenerateOptions,
  allFiles?: string[],
): Promise<ProjectResult[]> {
  const agents = await prepareEach(files, options, allFiles);
  const { accept = false } = options;
  const results = agents.map(({ result }) => result);
  const unknown = unknownTools(accept, results);
  for (const { result, prepared } of agents) {
    if (!prepared) continue;
    const unaccepted = prepared.unaccepted.filter((each) => !isAccepted(each, accept));
    report(result, [...checkZod(prepared.outDir, "warning"), ...unknown, ...unaccepted]);
  }
  if (agents.every(({ result }) => result.ok)) {
    try {
      await uninterrupted(() => writeFiles(agents.flatMap(({ prepared }) => prepared?.writes ?? [])));
      for (const { result, prepared } of agents) result.changes = withoutContent(prepared?.writes ?? []);
    } catch (error) {
      for (const { result } of agents) report(result, [diagnosticOf(error)]);
    }
  }
  return results;
}

/** Writes the tools and the lock. With any error, it writes nothing. */
export async function generate(options: GenerateOptions = {}): Promise<ProjectResult> {
  return (await generateEach([locateWhitelist(options.config)], options))[0] as ProjectResult;
}

const POLL_MS = 200;

/**
 * Generates now, and again whenever an input changes. Polling a few files sees what `fs.watch` misses: a file that
 * an editor replaces, one whose folder is not there yet, and a folder mounted into a container.
 */
export async function* watch<Result extends ProjectResult | FleetResult<ProjectResult>>(
  generate: (accept: Accept) => Promise<Result>,
  acceptsFirst: Accept,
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
