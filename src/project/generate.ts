import { diagnosticOf } from "../diagnostics/failure.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { uninterrupted, writeFiles } from "./files.js";
import {
  type EachOptions,
  type ProjectOptions,
  type ProjectResult,
  prepareEach,
  report,
  withoutContent,
} from "./prepare.js";
import { checkZod } from "./zod-version.js";

export interface GenerateOptions extends ProjectOptions {
  /** Allows what a change of spec has widened, and a lock that is missing. */
  accept?: boolean | undefined;
}

/** With any error in any whitelist, it writes nothing. */
export async function generateEach(files: string[], options: GenerateOptions & EachOptions): Promise<ProjectResult[]> {
  const agents = await prepareEach(files, options);
  for (const { result, prepared } of agents) {
    if (prepared)
      report(result, [...checkZod(prepared.outDir, "warning"), ...(options.accept ? [] : prepared.unaccepted)]);
  }
  if (agents.every(({ result }) => result.ok)) {
    try {
      await uninterrupted(() => writeFiles(agents.flatMap(({ prepared }) => prepared?.writes ?? [])));
      for (const { result, prepared } of agents) result.changes = withoutContent(prepared?.writes ?? []);
    } catch (error) {
      for (const { result } of agents) report(result, [diagnosticOf(error)]);
    }
  }
  return agents.map(({ result }) => result);
}

/** Writes the tools and the lock. With any error, it writes nothing. */
export async function generate(options: GenerateOptions = {}): Promise<ProjectResult> {
  return (await generateEach([locateWhitelist(options.config)], options))[0] as ProjectResult;
}
