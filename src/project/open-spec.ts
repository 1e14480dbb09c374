import path from "node:path";
import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import { loadSpec, type SpecCache } from "../spec/load.js";
import type { Spec } from "../spec/spec.js";
import type { Whitelist } from "../whitelist/load.js";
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
