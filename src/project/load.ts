// Reads whitelists, their specs and their policies, and plans their tools.
import path from "node:path";
import { type Diagnostic, DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import { type ApiRequest, planApis } from "../plan/planner.js";
import type { Plan } from "../plan/types.js";
import { SchemaConverter } from "../plan/values/convert.js";
import type { Policy } from "../policy/load.js";
import { loadSpec, type SpecCache } from "../spec/load.js";
import type { Spec } from "../spec/spec.js";
import { loadWhitelist, type Whitelist } from "../whitelist/load.js";
import { policyFilesOver } from "../whitelist/locate.js";
import type { ApiSettings } from "../whitelist/schema.js";

interface OpenedSpec {
  /** Absent if it cannot be read, which `faults` then says. */
  spec?: Spec;
  faults: Diagnostic[];
  /** The spec and overlays that the whitelist names. */
  files: string[];
}

/** An API's spec, with its overlays. A fault that has no place of its own is told at the whitelist's key. */
export async function openSpec(
  { dir, placeOf }: Whitelist,
  api: string,
  settings: ApiSettings,
  cache?: SpecCache,
): Promise<OpenedSpec> {
  const files = [settings.spec, ...(settings.overlays ?? [])].map((given) => path.resolve(dir, given));
  const [file = "", ...overlays] = files;
  try {
    if (/^https?:\/\//i.test(settings.spec)) {
      const hint = "Put the URL in source and a path in spec, then run toolmint pull.";
      throw new DiagnosticError("spec must be a file.", { hint });
    }
    return { files, ...(await loadSpec({ file, overlays, folder: dir }, cache)) };
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    const loadsAlone = () => loadSpec({ file, folder: dir }, cache).then(Boolean, () => false);
    const key = overlays.length > 0 && (await loadsAlone()) ? "overlays" : "spec";
    const message = error.message.replaceAll(dir + path.sep, "");
    const place = error.diagnostic.place ?? placeOf("apis", api, key);
    return { files, faults: [{ ...error.diagnostic, message, place }] };
  }
}

export interface Project {
  whitelist: Whitelist;
  plan: Plan;
  diagnostics: Diagnostic[];
  /** The specs that could be read, by API. */
  specs: Map<string, Spec>;
  /** Those in force, outermost first. */
  policies: Policy[];
  /** Every file that the plan depends on. */
  inputFiles: string[];
}

/** Reads a whitelist's specs and policies, and plans its tools. */
export async function loadProject(whitelist: Whitelist, cache?: SpecCache): Promise<Project> {
  const diagnostics = [...whitelist.diagnostics];
  const requests: ApiRequest[] = [];
  const named: string[] = [];

  for (const [name, { tools, ...settings }] of Object.entries(whitelist.data.apis)) {
    const placeOf = (...keys: (string | number)[]) => whitelist.placeOf("apis", name, ...keys);
    const { spec, faults, files } = await openSpec(whitelist, name, settings, cache);
    named.push(...files);
    diagnostics.push(...faults);
    if (spec) requests.push({ name, spec, settings, tools: tools ?? {}, placeOf });
  }

  const policyFiles = policyFilesOver(whitelist.file);
  const policies =
    policyFiles.length > 0
      ? (await import("../policy/load.js")).loadPolicies(policyFiles, whitelist.file, diagnostics)
      : [];

  const planned = planApis(requests, whitelist.toolNames, new SchemaConverter(), {
    entries: whitelist.data.workflows ?? {},
    placeOf: (...keys) => whitelist.placeOf("workflows", ...keys),
  });
  return {
    whitelist,
    plan: planned.plan,
    specs: new Map(requests.map(({ name, spec }) => [name, spec])),
    policies,
    diagnostics: [...diagnostics, ...planned.diagnostics],
    inputFiles: [
      ...new Set([...whitelist.files, ...policyFiles, ...named, ...requests.flatMap(({ spec }) => spec.files)]),
    ],
  };
}

export interface Loaded {
  whitelist: string;
  diagnostics: Diagnostic[];
  /** Absent if any diagnostic is an error. */
  project?: Project | undefined;
}

/** A spec is parsed once, however many of the whitelists use it. */
export async function loadEach(files: string[], onProgress?: (step: string) => void): Promise<Loaded[]> {
  const cache: SpecCache = new Map();
  const loaded: Loaded[] = [];
  for (const whitelist of files) {
    onProgress?.("Reading the whitelist and its specs");
    try {
      const project = await loadProject(loadWhitelist(whitelist), cache);
      const { diagnostics } = project;
      loaded.push({ whitelist, diagnostics, project: hasErrors(diagnostics) ? undefined : project });
    } catch (error) {
      loaded.push({ whitelist, diagnostics: [diagnosticOf(error)] });
    }
  }
  return loaded;
}
