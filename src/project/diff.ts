import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Comparison } from "../review/reports/views.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { loadEach } from "./load.js";
import type { ProjectOptions } from "./prepare.js";

export interface DiffOptions extends ProjectOptions {
  /** A lock file, or a git ref. */
  base: string;
}

export interface DiffResult extends Comparison {
  /** Whether the comparison could be made, whatever it found. */
  ok: boolean;
  diagnostics: Diagnostic[];
  whitelist: string;
  /** The base had this whitelist, and it has since been deleted. */
  removed?: true | undefined;
}

/** `root` is given when these are all the whitelists of that folder. */
export async function diffEach(
  files: string[],
  { base, onProgress }: DiffOptions,
  root?: string,
): Promise<DiffResult[]> {
  const { compareWithBase } = await import("./compare.js");
  const agents = await compareWithBase(await loadEach(files, onProgress), base, root);
  return agents.map(({ whitelist, diagnostics, comparison, removed }) => ({
    ok: comparison !== undefined,
    ...(comparison ?? { base, baseHasLock: false, changes: [] }),
    whitelist,
    diagnostics,
    ...(removed && { removed }),
  }));
}

/** Compares the base's lock with what the whitelist and its specs give now. Writes nothing. */
export async function diff(options: DiffOptions): Promise<DiffResult> {
  return (await diffEach([locateWhitelist(options.config)], options))[0] as DiffResult;
}
