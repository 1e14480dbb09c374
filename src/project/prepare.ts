// Everything that `generate` and `check` share: all but writing and type-checking.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { shownPath } from "../diagnostics/render.js";
import { emitFiles } from "../emit/index.js";
import { lockOf, lockText, parseLock } from "../review/lock.js";
import { locateWhitelist, lockFileOf } from "../whitelist/locate.js";
import { type FileChange, type FileWrite, realPath, relativePath } from "./files.js";
import { checkHooksExist, type Hook, hooksOf } from "./hooks.js";
import { loadProject } from "./load.js";
import { compareOutDir, outDirOf, readNormalised } from "./out-dir.js";

export interface ProjectOptions {
  /** The whitelist. Default: toolmint.yaml in the working folder. */
  config?: string | undefined;
  /** Told what is about to be done, in words for a person. */
  onProgress?: ((step: string) => void) | undefined;
}

export interface Widening {
  tool: string;
  message: string;
}

export interface ProjectResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** The names of the tools that could be planned. */
  tools: string[];
  /** Absent if the whitelist could not be read. */
  outDir?: string;
  /** What `generate` did, or what `check` found that it would do. */
  changes: FileChange[];
  /** Where a change of spec alone lets a tool do more than its lock says. */
  widenings: Widening[];
  /** The whitelist, specs, overlays and hooks that the result depends on. */
  inputFiles: string[];
}

export interface Prepared {
  outDir: string;
  files: Map<string, string>;
  writes: FileWrite[];
  hooks: Hook[];
  /** The errors that report `result.widenings`. */
  wideningErrors: Diagnostic[];
}

async function prepare(result: ProjectResult, { config, onProgress }: ProjectOptions): Promise<Prepared | undefined> {
  onProgress?.("Reading the whitelist and its specs");
  const { whitelist, plan, diagnostics, inputFiles, replan } = await loadProject(locateWhitelist(config));
  const hooks = hooksOf(whitelist);
  const outDir = outDirOf(whitelist);
  result.outDir = outDir;
  const planned = [...plan.tools, ...plan.workflows];
  result.tools = planned.map(({ name }) => name).sort();
  result.inputFiles = [...new Set([whitelist.file, ...inputFiles, ...hooks.map(({ file }) => file)])];
  result.diagnostics = [...diagnostics, ...(await checkHooksExist(hooks))];
  if (hasErrors(result.diagnostics)) return undefined;

  onProgress?.(`Generating ${plan.tools.length} tools`);
  const lockFile = lockFileOf(whitelist.file);
  const lock = lockOf(plan);
  const content = lockText(lock);
  const oldText = fs.existsSync(lockFile) ? readNormalised(lockFile) : undefined;
  if (oldText !== undefined && oldText !== content) {
    const oldLock = parseLock(oldText, shownPath(lockFile));
    const { specWidenings } = await import("../review/spec-widening.js");
    result.widenings = specWidenings(oldLock, lock, replan);
  }
  const wideningErrors = result.widenings.map(
    ({ tool, message }): Diagnostic => ({
      severity: "error",
      message: `A change in the spec makes ${tool} wider than its lock: ${message}`,
      hint: "Narrow the entry, or allow this with `toolmint generate --accept`.",
      place: planned.find(({ name }) => name === tool)?.placeOf(),
      tool,
    }),
  );

  const fromOutDir = (file: string) => relativePath(outDir, path.resolve(realPath(whitelist.dir), file));
  const files = emitFiles(plan, {
    importExtension: whitelist.data.importExtension ?? "js",
    whitelistName: fromOutDir(path.basename(whitelist.file)),
    hookImport: fromOutDir,
  });
  const compared = compareOutDir(whitelist, files);
  result.diagnostics = [...result.diagnostics, ...compared.diagnostics];
  if (hasErrors(compared.diagnostics)) return undefined;

  // The lock goes first, so that no tool is ever wider than the lock beside it for want of a last write.
  const lockWrite: FileWrite = { file: lockFile, action: oldText === undefined ? "add" : "change", content };
  const writes = oldText === content ? compared.changes : [lockWrite, ...compared.changes];
  return { outDir, files, writes, hooks, wideningErrors };
}

export const withoutContent = (writes: FileWrite[]): FileChange[] =>
  writes.map(({ file, action }) => ({ file, action }));

/** Runs `finish` on a project that has no errors. Whatever bad input throws becomes a diagnostic. */
export async function withProject(
  options: ProjectOptions,
  finish: (prepared: Prepared, result: ProjectResult) => Promise<void>,
): Promise<ProjectResult> {
  const result: ProjectResult = { ok: false, diagnostics: [], tools: [], changes: [], widenings: [], inputFiles: [] };
  try {
    const prepared = await prepare(result, options);
    if (prepared) await finish(prepared, result);
  } catch (error) {
    result.diagnostics.push(diagnosticOf(error));
  }
  return { ...result, ok: !hasErrors(result.diagnostics) };
}
