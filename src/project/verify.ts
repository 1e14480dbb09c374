// Calls a whitelist's reads, says where the API differs from its spec, and writes an overlay that corrects the spec.
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { type Diagnostic, DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { displayPath } from "../diagnostics/render.js";
import { readRecordings } from "../recording/read.js";
import { lockOf } from "../review/lock.js";
import type { OperationDescriptor } from "../runtime/descriptor.js";
import { groupBy } from "../runtime/maps.js";
import type { Context, ToolsetOptions } from "../runtime/types.js";
import type { ListedOperation } from "../spec/listing.js";
import type { Spec } from "../spec/spec.js";
import { recordedArguments } from "../verify/arguments.js";
import { tryReads } from "../verify/attempts.js";
import { actionsOf } from "../verify/corrections.js";
import { type Findings, findingsOf } from "../verify/findings.js";
import type { Read, VerifyResult } from "../verify/types.js";
import { loadWhitelist } from "../whitelist/load.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { loadProject, type Project } from "./load.js";
import { loadTools } from "./load-tools.js";
import { checkLock, currentLock } from "./lock.js";
import type { ProjectOptions } from "./prepare.js";
import { checkingOptions, withOwnOptions } from "./setup.js";

export interface VerifyOptions extends ProjectOptions {
  /** Recordings or audit files, to take arguments from. */
  files?: string[] | undefined;
  /** A new file for the corrections. */
  overlay?: string | undefined;
  context?: Context | undefined;
  /** Options for `createToolset`. */
  setup?: ToolsetOptions | undefined;
}

/** It sends only reads, prints nothing, and never throws for bad input. */
export async function verify(options: VerifyOptions = {}): Promise<VerifyResult> {
  const found = { answered: [], differences: [], untried: [], empty: [], unseen: [] };
  const result: VerifyResult = { ok: false, diagnostics: [], ...found, overlays: [], widenings: [], unfit: [] };
  await verifyInto(result, options).catch((error) => result.diagnostics.push(diagnosticOf(error)));
  return { ...result, ok: result.differences.length === 0 && !hasErrors(result.diagnostics) };
}

async function verifyInto(result: VerifyResult, options: VerifyOptions): Promise<void> {
  const { files = [], overlay, context = {}, setup = {}, onProgress } = options;
  if (overlay !== undefined) checkIsNew(path.resolve(overlay));
  onProgress?.("Reading the whitelist and its specs");
  const config = locateWhitelist(options.config);
  result.whitelist = config;
  const project = await loadProject(loadWhitelist(config));
  result.diagnostics.push(...project.diagnostics.filter(({ severity }) => severity === "error"));
  if (hasErrors(result.diagnostics)) return;
  // The tools that are called must be those that the spec gives, or the wrong one of the two would be corrected.
  if ((await checkLock(project, (await currentLock(project)).lock)).write) {
    const message = "The whitelist, a spec or a hook has changed since the tools were generated.";
    throw new DiagnosticError(message, { hint: "Run `toolmint generate`." });
  }

  const [tools, { openProbe }] = await Promise.all([loadTools(config), import("../adapters/probe.js")]);
  const probe = checkingOptions(() => openProbe(tools, withOwnOptions(setup, {}), context));
  let findings: Findings;
  try {
    const onWarning = (warning: Diagnostic) => result.diagnostics.push(warning);
    const recorded = recordedArguments(readRecordings(files, { onWarning, onProgress }), (tool) =>
      probe.reads.has(tool),
    );
    const trying = { probe, recorded, shared: project.plan.schemas, context, onProgress };
    findings = findingsOf(await tryReads(readsOf(project, probe.reads), trying), context);
  } finally {
    await probe.close();
  }

  const { faults, differences, ...rest } = findings;
  Object.assign(result, rest, { differences: differences.map(({ edits, ...difference }) => difference) });
  const isBlind = rest.answered.length + differences.length + faults.length === 0 && rest.untried.length > 0;
  for (const message of isBlind ? ["No read was answered, so nothing is verified."] : faults)
    result.diagnostics.push({ severity: "error", message });
  if (overlay === undefined) return;
  onProgress?.("Trying the overlay");
  writeOverlays(path.resolve(overlay), differences, result.overlays);
  if (result.overlays.length > 0) Object.assign(result, await effectsOf(project, result.overlays));
}

/** Those that are reads both in the whitelist and in the generated code. */
function readsOf({ plan, specs }: Project, generated: Map<string, OperationDescriptor>): Read[] {
  return plan.tools.flatMap((each) => {
    const tool = generated.get(each.name);
    if (!tool || each.reach.effect !== "read") return [];
    const spec = specs.get(each.reach.api) as Spec;
    const listed = spec.find(each.entry.operation)[0] as ListedOperation;
    return { tool, plan: each, operation: spec.read(listed), node: listed.node };
  });
}

/** An earlier overlay of its own is the user's too by now: the spec may rest on it. */
function checkIsNew(file: string): void {
  if (!fs.lstatSync(file, { throwIfNoEntry: false })) return;
  throw new DiagnosticError(`${displayPath(file)} exists, and verify overwrites no file.`, {
    hint: "Name a new file. An API can have several overlays.",
  });
}

/** An overlay changes one spec, so where several need one, each file gets its API's name. */
function writeOverlays(given: string, differences: Findings["differences"], written: VerifyResult["overlays"]): void {
  const byApi = groupBy(
    differences.filter(({ correctable }) => correctable),
    ({ api }) => api,
  );
  const { dir, name, ext } = path.parse(given);
  const fileOf = (api: string) => (byApi.size > 1 ? path.join(dir, `${name}.${api}${ext}`) : given);
  for (const api of byApi.keys()) checkIsNew(fileOf(api));
  for (const [api, own] of byApi) {
    const actions = actionsOf(
      own.map(({ subject, message, edits }) => ({ description: `${subject}: ${message}`, edits })),
    );
    const overlay = { overlay: "1.0.0", info: { title: `Where ${api} differs from its spec`, version: "1" }, actions };
    const text =
      ext === ".json"
        ? `${JSON.stringify(overlay, null, 2)}\n`
        : stringify(overlay, { aliasDuplicateObjects: false, lineWidth: 0 });
    fs.mkdirSync(dir, { recursive: true });
    fs.writeFileSync(fileOf(api), text, { flag: "wx" });
    written.push({ api, file: fileOf(api) });
  }
}

/** Plans the whitelist as if it listed the overlays, and holds that against the lock as `generate` will. */
async function effectsOf({ whitelist }: Project, overlays: VerifyResult["overlays"]) {
  const apis = Object.entries(whitelist.data.apis).map(([name, settings]) => {
    const added = overlays.filter(({ api }) => api === name).map(({ file }) => file);
    return [name, added.length > 0 ? { ...settings, overlays: [...(settings.overlays ?? []), ...added] } : settings];
  });
  const project = await loadProject({ ...whitelist, data: { ...whitelist.data, apis: Object.fromEntries(apis) } });
  const unfit = project.diagnostics.filter(({ severity }) => severity === "error");
  const tools = project.plan.tools.filter(({ name }) => !unfit.some(({ tool }) => tool === name));
  const { widenings } = await checkLock(project, lockOf({ ...project.plan, tools }, project.whitelist.data));
  return { widenings, unfit };
}
