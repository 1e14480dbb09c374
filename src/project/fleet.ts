// The commands over several whitelists, each with one result.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { decodeText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { uniqueBy } from "../runtime/maps.js";
import { locateWhitelist, lockFileOf, repositoryRoot } from "../whitelist/locate.js";
import type { DiffOptions, DiffResult } from "./diff.js";
import { realPath } from "./files.js";
import type { GenerateOptions } from "./generate.js";
import { git } from "./git.js";
import type { ProjectOptions, ProjectResult } from "./prepare.js";
import type { ReviewOptions, ReviewResult } from "./review.js";

const DEFAULT_NAME = /^toolmint\.ya?ml$/;
const WHITELIST_SHAPE = [/^["']?apis["']?[ \t]*:/m, /\b(spec|extends)["']?[ \t]*:/, /\btools["']?[ \t]*:/];

function walk(dir: string): string[] {
  return fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(dir, entry.name);
    if (!entry.isDirectory()) return file;
    return entry.name === "node_modules" || entry.name === ".git" ? [] : walk(file);
  });
}

/** What git tracks or would track. Without git, everything. Installed packages are never the repository's own. */
async function filesIn(root: string): Promise<string[]> {
  const listing =
    repositoryRoot(root) &&
    (await git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").catch(() => undefined));
  if (listing === undefined) return walk(root);
  const own = listing.split("\0").filter((name) => name !== "" && !/(^|\/)node_modules\//.test(name));
  return [...new Set(own)].map((name) => path.join(root, name));
}

/** One that is missed is under no policy, so this goes by content as well as name. */
function isWhitelist(file: string, files: Set<string>): boolean {
  if (DEFAULT_NAME.test(path.basename(file))) return true;
  const hasLock = files.has(lockFileOf(file));
  if (!hasLock && file.endsWith(".json")) return false;
  const { text } = decodeText(fs.readFileSync(file));
  return hasLock ? /\bapis["']?\s*:/.test(text) : WHITELIST_SHAPE.every((mark) => mark.test(text));
}

/** `orphans` are locks whose whitelist is gone: their tools still run, and nothing checks them. */
async function discover(root: string): Promise<{ whitelists: string[]; orphans: string[] }> {
  const settings = (await filesIn(root)).filter((file) => /\.(ya?ml|json)$/i.test(file));
  const files = new Set(settings.filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile()).sort());
  const whitelists = [...files].filter((file) => isWhitelist(file, files));
  const locks = new Set(whitelists.map(lockFileOf));
  const orphans = [...files].filter((file) => path.basename(file) === "toolmint.lock.json" && !locks.has(file));
  return { whitelists, orphans };
}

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

interface Fleet {
  whitelists: string[];
  orphans: string[];
  /** Present if these are all of its whitelists. */
  root?: string;
}

async function findFleet({ configs, root: given }: FleetOptions): Promise<Fleet> {
  if (configs) {
    const files = configs.map((config) => locateWhitelist(config));
    return { whitelists: uniqueBy(files, realPath), orphans: [] };
  }
  const root = realPath(path.resolve(given ?? repositoryRoot(process.cwd()) ?? "."));
  return { ...(await discover(root)), root };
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
    if (agents.length === 0) {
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
  return overFleet(options, ({ whitelists, root }) => generateEach(whitelists, options, root));
}

export async function checkAll(options: FleetOptions = {}): Promise<FleetResult<ProjectResult>> {
  const { checkEach } = await import("./check.js");
  return overFleet(options, ({ whitelists, orphans, root }, diagnostics) => {
    for (const lock of orphans) {
      const hint = "If the agent is retired, remove its lock and its generated tools too.";
      diagnostics.push({ severity: "error", message: `${displayPath(lock)} belongs to no whitelist.`, hint });
    }
    return checkEach(whitelists, options, root);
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
