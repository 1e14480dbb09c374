// Opens a spec's main file, and lays its overlays over it.
import path from "node:path";
import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import { SpecDocument } from "./document.js";
import { once, SpecNode, tryRead, type Warn } from "./node.js";
import { References } from "./references.js";
import { SchemaReader } from "./schemas/reader.js";
import { Spec } from "./spec.js";
import type { SpecContext } from "./types.js";

interface SpecFiles {
  file: string;
  /** Is read in place of what `file` holds. */
  content?: Buffer | undefined;
  overlays?: string[];
  /** The whitelist's folder. A `$ref` may lead into it, as into the spec's own. */
  folder: string;
}

/** The version that a spec's main file states. Throws `DiagnosticError` unless toolmint reads that version. */
export function versionOf(document: SpecDocument): string {
  const root = SpecNode.rootOf(document);
  const version = root.text("openapi") ?? root.text("swagger");
  if (version !== undefined && /^(2(\.0)?|3(\.[012](\..*)?)?)$/.test(version)) return version;
  const message = version
    ? `Version ${version} is not one that toolmint reads.`
    : "This is not an OpenAPI document: it has no openapi or swagger key.";
  throw new DiagnosticError(message, {
    hint: (!version && document.strayTextHint) || "toolmint reads Swagger 2.0 and OpenAPI 3.0, 3.1 and 3.2.",
    place: document.placeOf([]),
  });
}

interface LoadedSpec {
  spec: Spec;
  /** The overlays' errors. */
  faults: Diagnostic[];
}

/** A spec with its overlays → its first reading, its parsed files, those that loading opened, and the overlays' diagnostics. */
export type SpecCache = Map<
  string,
  { loaded: LoadedSpec; parsed: Map<string, SpecDocument>; opened: string[]; overlayDiagnostics: Diagnostic[] }
>;

/** Reads the spec's main file and applies its overlays. */
export async function loadSpec(
  { file, content, overlays = [], folder }: SpecFiles,
  cache: SpecCache = new Map(),
): Promise<LoadedSpec> {
  const key = JSON.stringify([file, ...overlays]);
  const known = cache.get(key);
  // Where a `$ref` may lead depends on the whitelist's folder, so a spec of several files shares only its parsing.
  if (known && ![...known.parsed.values()].some(({ mayReferToFiles }) => mayReferToFiles)) return known.loaded;

  const warnings = new Map<unknown, Diagnostic>();
  const warn: Warn = (node, message) => {
    const hint = `At ${node.jsonPath} in ${path.relative(folder, node.document.file)}.`;
    if (!warnings.has(hint + message)) warnings.set(hint + message, { severity: "warning", message, hint });
  };
  const { parsed, opened, overlayDiagnostics } = known ?? {
    parsed: new Map(content && [[file, new SpecDocument(file, content)]]),
    opened: [],
    overlayDiagnostics: [] as Diagnostic[],
  };
  const folders = [folder, path.dirname(file)];
  const references = new References(folders, warn, parsed);
  const document = references.open(file);
  for (const other of opened) references.open(other);
  for (const overlay of known ? [] : overlays) {
    const { applyOverlay } = await import("./overlay.js");
    overlayDiagnostics.push(...applyOverlay(overlay, document, references));
  }
  const faults = overlayDiagnostics.filter(({ severity }) => severity === "error");
  for (const warning of overlayDiagnostics.filter(({ severity }) => severity === "warning"))
    warnings.set(warning, warning);

  const beforeOverlays = once(() => {
    const quiet = () => {};
    const unpatched = new References(folders, quiet);
    return tryRead(() => new Spec(contextOf(unpatched.open(file), unpatched, quiet), new Map()));
  });
  const context = contextOf(document, references, warn);
  const loaded = { spec: new Spec(context, warnings, overlays.length > 0 ? beforeOverlays : undefined), faults };
  cache.set(key, { loaded, parsed, opened: [...references.documents.keys()], overlayDiagnostics });
  return loaded;
}

function contextOf(document: SpecDocument, references: References, warn: Warn): SpecContext {
  const isJsonSchema = /^3\.[12]/.test(versionOf(document));
  const root = SpecNode.rootOf(document);
  const components = root.get("definitions").uncheckedValue
    ? root.get("definitions")
    : root.get("components").get("schemas");
  const schemas = new SchemaReader(references, components, isJsonSchema, warn);
  return { root, references, schemas, parameters: new WeakMap(), warn };
}
