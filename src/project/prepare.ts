// All that `generate` and `check` share: from whitelists to the files that would be written, and what forbids that.
import path from "node:path";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { displayPath } from "../diagnostics/render.js";
import { emitFiles } from "../emit/index.js";
import type { Lock } from "../review/lock.js";
import type { Widening } from "../review/spec-widening.js";
import type { SpecCache } from "../spec/load.js";
import { loadWhitelist } from "../whitelist/load.js";
import { lockFileOf } from "../whitelist/locate.js";
import { type FileChange, type FileWrite, realPath, relativePath } from "./files.js";
import { checkHooksExist, type Hook, hooksOf } from "./hooks.js";
import { loadProject, type Project } from "./load.js";
import { checkLock, currentLock, editedCode, lockDigester, lostLock } from "./lock.js";
import { compareOutDir, leftBehind, outDirOf } from "./out-dir.js";
import { breachErrors, idlePolicies } from "./policies.js";

export interface ProjectOptions {
  /** The whitelist. Default: the nearest toolmint.yaml, in the working folder or above it. */
  config?: string | undefined;
  /** Told what is about to be done, in words for a person. */
  onProgress?: ((step: string) => void) | undefined;
}

export interface ProjectResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  whitelist: string;
  /** The names of the tools that could be planned. */
  tools: string[];
  /** Absent if the whitelist could not be read. */
  outDir?: string;
  /** What `generate` did, or what `check` found that it would do. */
  changes: FileChange[];
  /** Where a tool can do more than its lock says, and no edit of the whitelist is shown to be the cause. */
  widenings: Widening[];
  /** The whitelist, shared files, policies, specs, overlays and code that the result depends on. */
  inputFiles: string[];
}

export interface Prepared {
  outDir: string;
  files: Map<string, string>;
  writes: FileWrite[];
  hooks: Hook[];
  /** The files of code that the lock on disk does not have as they are, by their paths from the whitelist. */
  editedCode: string[];
  /** The imports of hooks that the lock cannot cover. Only `check` fails on them, since `generate` may write their files. */
  gaps: Diagnostic[];
  /** The errors that `--accept` lifts. */
  unaccepted: Diagnostic[];
}

export function report(result: ProjectResult, diagnostics: Diagnostic[]) {
  result.diagnostics = result.diagnostics.concat(diagnostics);
  result.ok &&= !hasErrors(diagnostics);
}

/** File name → text. */
export function generatedFiles({ whitelist, plan }: Project, lock: Lock): Map<string, string> {
  const [outDir, dir] = [outDirOf(whitelist), realPath(whitelist.dir)];
  const fromOutDir = (file: string) => relativePath(outDir, path.resolve(dir, file));
  return emitFiles(plan, {
    importExtension: whitelist.data.importExtension ?? "js",
    whitelistName: fromOutDir(path.basename(whitelist.file)),
    hookImport: fromOutDir,
    lockDigest: lockDigester(lock),
  });
}

async function prepare(result: ProjectResult, { onProgress }: ProjectOptions, cache: SpecCache, projects: Project[]) {
  onProgress?.("Reading the whitelist and its specs");
  const project = await loadProject(loadWhitelist(result.whitelist), cache);
  const { whitelist, plan } = project;
  const hooks = hooksOf(whitelist);
  const outDir = outDirOf(whitelist);
  result.outDir = outDir;
  const planned = [...plan.tools, ...plan.workflows];
  result.tools = planned.map(({ name }) => name).sort();
  result.inputFiles = [...new Set([...project.inputFiles, ...hooks.map(({ file }) => file)])];
  report(result, [...project.diagnostics, ...(await checkHooksExist(hooks))]);
  if (!result.ok) return undefined;
  projects.push(project);
  report(result, await breachErrors(project));
  if (!result.ok) return undefined;

  onProgress?.(`Generating ${plan.tools.length} tools`);
  const { lock, code } = await currentLock(project);
  result.inputFiles = [...new Set([...result.inputFiles, ...(code?.files ?? [])])];
  const { write, replaced = [], widenings, unaccepted } = await checkLock(project, lock);
  result.widenings = widenings;

  const files = generatedFiles(project, lock);
  const compared = compareOutDir(whitelist, files);
  report(result, compared.diagnostics);
  if (!result.ok) return undefined;
  if (write?.action === "add" && compared.hasTools) unaccepted.push(lostLock(write.file));

  // The lock goes first, so that no tool is ever wider than the lock beside it for want of a last write.
  const writes = [...(write ? [write] : []), ...compared.changes, ...leftBehind(whitelist, replaced)];
  return { outDir, files, writes, hooks, editedCode: editedCode(replaced, lock), gaps: code?.gaps ?? [], unaccepted };
}

export const withoutContent = (writes: FileWrite[]): FileChange[] =>
  writes.map(({ file, action }) => ({ file, action }));

/**
 * `allFiles` lists the whole folder, if these are all its whitelists. `prepared` is absent where there are errors.
 * Whatever bad input throws becomes a diagnostic.
 */
export async function prepareEach(files: string[], options: ProjectOptions, allFiles?: string[]) {
  const cache: SpecCache = new Map();
  const projects: Project[] = [];
  const owners = new Map<string, string>();
  const agents: { result: ProjectResult; prepared?: Prepared | undefined }[] = [];
  for (const whitelist of files) {
    const result: ProjectResult = {
      ok: true,
      diagnostics: [],
      whitelist,
      tools: [],
      changes: [],
      widenings: [],
      inputFiles: [],
    };
    const prepared = await prepare(result, options, cache, projects).catch(
      (error) => void report(result, [diagnosticOf(error)]),
    );
    // Nothing on disk says so yet if both are new.
    for (const output of prepared ? [prepared.outDir, lockFileOf(whitelist)] : []) {
      const owner = owners.get(output) ?? whitelist;
      owners.set(output, owner);
      if (owner === whitelist) continue;
      const message = `${displayPath(owner)} and ${displayPath(whitelist)} would both write ${displayPath(output)}.`;
      report(result, [{ severity: "error", message, hint: "Give each its own name and outDir." }]);
    }
    agents.push({ result, prepared: result.ok ? prepared : undefined });
  }
  const idle = await idlePolicies(files, projects, allFiles).catch((error) => [diagnosticOf(error)]);
  for (const { result } of agents) report(result, idle);
  return hasErrors(idle) ? agents.map(({ result }) => ({ result, prepared: undefined })) : agents;
}
