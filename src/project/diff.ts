// Compares whitelists with a base: their locks, the policies over them, and where they are.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import type { Policy } from "../policy/load.js";
import type { LockedCode } from "../review/code.js";
import { compareLocks } from "../review/diff/compare.js";
import { type Change, changeOf, inReportOrder } from "../review/diff/rules.js";
import { EMPTY_LOCK, type Lock } from "../review/lock.js";
import type { ReplayTotals } from "../review/replayed.js";
import type { Comparison } from "../review/reports/views.js";
import { upgradedLock } from "../review/upgrade.js";
import { groupBy } from "../runtime/maps.js";
import { locateWhitelist, policyFilesOver, repositoryPath, repositoryRoot } from "../whitelist/locate.js";
import { type Locked, lockedIn, openSnapshot, pairMoves, readBaseFile, type Snapshot } from "./base.js";
import { realPath } from "./files.js";
import { isIgnored } from "./git.js";
import { type Loaded, loadEach, type Project } from "./load.js";
import { currentLock, replanner } from "./lock.js";
import { outDirAt } from "./out-dir.js";
import type { ProjectOptions } from "./prepare.js";

export type Compared = Loaded & { comparison?: Comparison | undefined; removed?: true };

const inRealFolder = (file: string) => path.join(realPath(path.dirname(file)), path.basename(file));

const upToDate = (old: Lock | undefined, now: Lock, project: Project) =>
  old && upgradedLock(old, now, replanner(project, [old]));

function comparisonOf(base: string, old: Lock | undefined, now: Lock, more: Change[] = []): Comparison {
  const changes = inReportOrder([...more, ...compareLocks(old ?? EMPTY_LOCK, now)]);
  return { base, baseHasLock: old !== undefined, changes };
}

/** Policies are read from the ref itself. In the locks, tightening one would leave every agent out of date. */
async function policyChanges(snapshot: Snapshot, oldWhitelist: string, project: Project): Promise<Change[]> {
  const now = { whitelist: project.whitelist.file, policies: project.policies };
  const files = policyFilesOver(oldWhitelist, (file) => snapshot.files.has(file));
  if (files.length === 0 && now.policies.length === 0) return [];
  const { parsePolicy, policyOver } = await import("../policy/load.js");
  const { comparePolicies } = await import("../policy/compare.js");
  const before: Policy[] = [];
  const unknown: Change[] = [];
  for (const file of files) {
    const { policy } = parsePolicy(file, await snapshot.read(file));
    const what = { words: "for all that can be told, since the base's copy has errors" };
    if (policy) before.push(policyOver(oldWhitelist, policy));
    else unknown.push(changeOf(null, "policy-loosened", { subject: repositoryPath(file), what }));
  }
  return [...unknown, ...comparePolicies({ whitelist: oldWhitelist, policies: before }, now, project.plan)];
}

/**
 * Stands in for the digests that an older lock lacks: today's, but for the files that the ref lacks or has with other
 * text. A build's output is in no ref, so nothing can be told of it.
 */
async function codeAt(snapshot: Snapshot, now: LockedCode, oldDir: string, dir: string): Promise<LockedCode> {
  const { codeText } = await import("./code.js");
  const code = { ...now };
  for (const [name, locked] of Object.entries(now)) {
    const old = await snapshot.bytesOf(path.resolve(oldDir, name));
    const file = path.resolve(dir, name);
    const isSame = old ? codeText(old) === codeText(fs.readFileSync(file)) : await isIgnored(file);
    if (!isSame) code[name] = { ...locked, digest: "unknown" };
  }
  return code;
}

/** Whatever imports that folder gets this agent's tools now, and the policies over it do not cover them. */
async function outDirChanges(snapshot: Snapshot, old: Locked, now: Locked): Promise<Change[]> {
  const folderOf = ({ file, lock }: Locked) => outDirAt(path.dirname(file), lock.outDir);
  const folder = folderOf(now);
  if (folderOf(old) === folder) return [];
  const owners = (await lockedIn(snapshot, "all")).filter((each) => folderOf(each) === folder);
  return owners.map(({ file }) =>
    changeOf(null, "out-dir-taken", { subject: repositoryPath(folder), before: repositoryPath(file) }),
  );
}

function fail(agent: Compared, error: unknown) {
  agent.diagnostics = [...agent.diagnostics, diagnosticOf(error)];
  agent.project = undefined;
}

/** Sets each agent's `comparison`, and gives the whitelists that are gone. The agents are of one repository. */
async function compareWithRef(agents: Compared[], base: string, dir: string, isAll: boolean): Promise<Compared[]> {
  const snapshot = await openSnapshot(base, dir);
  const pending: (Locked & { agent: Compared; project: Project; old: Lock | undefined })[] = [];
  for (const agent of agents) {
    const { project } = agent;
    const file = inRealFolder(agent.whitelist);
    try {
      const old = project && (await snapshot.lockOf(file));
      if (project) pending.push({ agent, project, file, old, lock: (await currentLock(project)).lock });
    } catch (error) {
      fail(agent, error);
    }
  }
  const fresh = pending.filter(({ old }) => !old);
  const gone = isAll || fresh.length > 0 ? await lockedIn(snapshot, "gone") : [];
  const moves = pairMoves(gone, fresh);
  for (const { agent, project, file, old, lock } of pending) {
    const origin = moves.get(file);
    const oldFile = origin?.file ?? file;
    const more = await policyChanges(snapshot, oldFile, project);
    if (origin)
      more.push(
        changeOf(null, "whitelist-moved", { before: repositoryPath(origin.file), after: repositoryPath(file) }),
      );
    let before = upToDate(old ?? origin?.lock, lock, project);
    if (before) more.push(...(await outDirChanges(snapshot, { file: oldFile, lock: before }, { file, lock })));
    if (before && !before.code && lock.code) {
      const code = await codeAt(snapshot, lock.code, path.dirname(oldFile), path.dirname(file));
      before = { ...before, code };
    }
    agent.comparison = comparisonOf(base, before, lock, more);
  }
  const moved = new Set(moves.values());
  return gone
    .filter((each) => isAll && !moved.has(each))
    .map(({ file, lock }) => {
      // With no tool left, nothing that its review settings allowed can be wider.
      const comparison = comparisonOf(base, lock, { ...EMPTY_LOCK, review: lock.review });
      return { whitelist: file, diagnostics: [], removed: true, comparison };
    });
}

async function compareWithFile([agent, other]: Compared[], base: string, old: Lock) {
  if (other || !agent) {
    const hint = "Name a git ref, which has the lock of each.";
    throw new DiagnosticError(`The base ${base} is the lock of one whitelist, and not of several.`, { hint });
  }
  const { project } = agent;
  if (!project) return;
  const { lock } = await currentLock(project);
  agent.comparison = comparisonOf(base, upToDate(old, lock, project), lock);
  if (project.policies.length > 0) agent.comparison.skipsPolicies = true;
}

/** With the `root` of a whole repository, the whitelists that have been deleted from it follow the others. */
export async function compareWithBase(loaded: Loaded[], base: string, root?: string): Promise<Compared[]> {
  const agents: Compared[] = loaded.map((agent) => ({ ...agent }));
  const homeOf = ({ whitelist }: Loaded) => {
    const dir = realPath(path.dirname(whitelist));
    return repositoryRoot(dir) ?? dir;
  };
  const readable = agents.filter(({ project }) => project);
  try {
    const old = await readBaseFile(base);
    if (old) {
      await compareWithFile(agents, base, old);
      return agents;
    }
    const homes = root ? new Map([[root, readable]]) : groupBy(readable, homeOf);
    for (const [home, own] of homes) agents.push(...(await compareWithRef(own, base, home, root !== undefined)));
  } catch (error) {
    if (agents.length === 0) throw error;
    for (const agent of agents) fail(agent, error);
  }
  return agents;
}

export interface DiffOptions extends ProjectOptions {
  /** A lock file, or a git ref. */
  base: string;
  /** Recordings, whose calls are judged by the whitelist as it is now. */
  runs?: string[] | undefined;
}

export interface DiffResult extends Comparison {
  /** Whether the comparison could be made, whatever it found. */
  ok: boolean;
  diagnostics: Diagnostic[];
  whitelist: string;
  /** The base had this whitelist, and it has since been deleted. */
  removed?: true | undefined;
  /** With `runs`. It holds counts, and no recorded value. */
  replay?: (ReplayTotals & { diagnostics: Diagnostic[] }) | undefined;
}

async function replayFor(agent: Compared, files: string[], { onProgress }: ProjectOptions) {
  if (!agent.project) return undefined;
  const { openRuns, replayRuns } = await import("./replay.js");
  const diagnostics: Diagnostic[] = [];
  try {
    const runs = openRuns({ files, onProgress }, diagnostics).each("Replaying");
    return { ...(await replayRuns(agent.project, runs, {}, diagnostics)), diagnostics };
  } catch (error) {
    fail(agent, error);
    agent.comparison = undefined;
    return undefined;
  }
}

/** `root` is given when these are all the whitelists of that folder. */
export async function diffEach(
  files: string[],
  { base, runs, onProgress }: DiffOptions,
  root?: string,
): Promise<DiffResult[]> {
  const agents = await compareWithBase(await loadEach(files, onProgress), base, root);
  const results: DiffResult[] = [];
  for (const agent of agents) {
    const replay = runs && (await replayFor(agent, runs, { onProgress }));
    const { whitelist, diagnostics, comparison, removed } = agent;
    results.push({
      ok: comparison !== undefined,
      ...(comparison ?? { base, baseHasLock: false, changes: [] }),
      whitelist,
      diagnostics,
      ...(removed && { removed }),
      ...(replay && { replay }),
    });
  }
  return results;
}

/** Compares the base's lock with what the whitelist and its specs give now. Writes nothing. */
export async function diff(options: DiffOptions): Promise<DiffResult> {
  return (await diffEach([locateWhitelist(options.config)], options))[0] as DiffResult;
}
