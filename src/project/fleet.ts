// The commands over several whitelists, each with one result.
import path from "node:path";
import { type Diagnostic, DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { uniqueBy } from "../runtime/maps.js";
import { locateWhitelist, repositoryRoot } from "../whitelist/locate.js";
import type { DiffOptions, DiffResult } from "./diff.js";
import { type Discovered, discover, leftovers } from "./discover.js";
import { realPath } from "./files.js";
import type { GenerateOptions } from "./generate.js";
import type { ProjectOptions, ProjectResult } from "./prepare.js";
import type { ReviewOptions, ReviewResult } from "./review.js";

export type FleetOptions<Options = ProjectOptions> = Omit<Options, "config"> & {
  /** The whitelists. Default: every one under `root`. */
  configs?: string[] | undefined;
  /** Default: the root of the working folder's repository or, outside one, the working folder. */
  root?: string | undefined;
};

export interface FleetResult<Agent> {
  /** Every agent's result is. */
  ok: boolean;
  /** Those of every agent, each once. */
  diagnostics: Diagnostic[];
  agents: Agent[];
}

/** It has a `root` if these are all the whitelists of that folder. */
type Fleet = Discovered | { whitelists: string[]; root?: undefined; files?: undefined };

async function findFleet({ configs, root: given }: FleetOptions): Promise<Fleet> {
  if (configs) {
    const files = configs.map((config) => locateWhitelist(config));
    return { whitelists: uniqueBy(files, realPath) };
  }
  const root = realPath(path.resolve(given ?? repositoryRoot(process.cwd()) ?? "."));
  return discover(root);
}

/** Finds the whitelists and gathers what `run` says of each. Finding none is an error, so that CI cannot pass on nothing. */
export async function overFleet<Agent extends { ok: boolean; diagnostics: Diagnostic[] }>(
  options: FleetOptions,
  run: (fleet: Fleet, diagnostics: Diagnostic[]) => Promise<Agent[]>,
): Promise<FleetResult<Agent>> {
  try {
    const fleet = await findFleet(options);
    const own: Diagnostic[] = [];
    const agents = await run(fleet, own);
    if (agents.length === 0 && own.length === 0) {
      const message = `There is no whitelist in ${fleet.root ?? "configs"}.`;
      throw new DiagnosticError(message, { hint: "Start one with `toolmint init <spec>`." });
    }
    const identity = ({ message, hint, tool, place }: Diagnostic) =>
      [message, hint, tool, place?.file, place?.line].join("\n");
    const all = [...own, ...agents.flatMap(({ diagnostics }) => diagnostics)];
    const diagnostics = uniqueBy(all, identity);
    return { ok: !hasErrors(own) && agents.every(({ ok }) => ok), diagnostics, agents };
  } catch (error) {
    return { ok: false, diagnostics: [diagnosticOf(error)], agents: [] };
  }
}

/** With an error in any whitelist, it writes nothing for any. */
export async function generateAll(options: FleetOptions<GenerateOptions> = {}): Promise<FleetResult<ProjectResult>> {
  const { generateEach } = await import("./generate.js");
  return overFleet(options, ({ whitelists, files }) => generateEach(whitelists, options, files));
}

export async function checkAll(options: FleetOptions = {}): Promise<FleetResult<ProjectResult>> {
  const { checkEach } = await import("./check.js");
  return overFleet(options, async (fleet, diagnostics) => {
    const agents = await checkEach(fleet.whitelists, options, fleet.files);
    if (fleet.root !== undefined) diagnostics.push(...leftovers(fleet, agents));
    return agents;
  });
}

export async function diffAll(options: FleetOptions<DiffOptions>): Promise<FleetResult<DiffResult>> {
  const { diffEach } = await import("./diff.js");
  return overFleet(options, ({ whitelists, root }) => diffEach(whitelists, options, root));
}

export async function reviewAll(
  options: FleetOptions<ReviewOptions> = {},
): Promise<FleetResult<ReviewResult> & { html?: string }> {
  const { reviewEach } = await import("./review.js");
  let page: { html: string } | undefined;
  const result = await overFleet(options, async ({ whitelists, root }) => {
    const reviewed = await reviewEach(whitelists, options, root);
    page = reviewed.page;
    return reviewed.reviews;
  });
  return { ...result, ...page };
}
