import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { listNames } from "../plan/reporter.js";
import { writeFiles } from "../project/files.js";
import type { ProjectOptions } from "../project/prepare.js";
import { isObject } from "../runtime/json.js";
import { SpecDocument } from "../spec/document.js";
import { loadSpec, versionOf } from "../spec/load.js";
import { SpecNode, tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import { loadWhitelist, type Whitelist } from "../whitelist/load.js";
import type { ApiSettings } from "../whitelist/schema.js";
import { apiFaults, chooseApis } from "./apis.js";
import { download } from "./download.js";
import { OwnAccess } from "./own-access.js";

/** A login page or a broken file that arrives with a 200 must not replace a good spec. */
function assertIsSpec(file: string, content: Buffer) {
  const document = new SpecDocument(file, content, { isWhole: true });
  versionOf(document);
  const { paths, components, webhooks } = SpecNode.rootOf(document).fields;
  if (![paths, components, webhooks].some(isObject)) throw new Error("the answer has no paths");
}

/** The API's spec under its overlays, as its file has it or as `content` would. Undefined if it cannot be read. */
async function specOf({ dir }: Whitelist, { spec, overlays = [] }: ApiSettings, content?: Buffer) {
  const [file = "", ...patches] = [spec, ...overlays].map((given) => path.resolve(dir, given));
  try {
    return (await loadSpec({ file, content, overlays: patches, folder: dir })).spec;
  } catch (error) {
    if (error instanceof DiagnosticError) return undefined;
    throw error;
  }
}

const lacks = (spec: Spec | undefined, operation: string) => tryRead(() => spec?.find(operation).length) === 0;

async function pullOne(
  whitelist: Whitelist,
  api: string,
  { tools, ...settings }: Whitelist["data"]["apis"][string],
  diagnostics: Diagnostic[],
) {
  const { source = "" } = settings;
  const file = path.resolve(whitelist.dir, settings.spec);
  const place = whitelist.placeOf("apis", api, "source");
  let own: OwnAccess | undefined;
  const anonymity = () => own?.lack && `No credential was sent for ${api}: ${own.lack}.`;
  async function downloadBy(spec: Spec | undefined) {
    own = new OwnAccess(api, settings, spec);
    const content = await download(source, own.at);
    assertIsSpec(file, content);
    return { content, now: await specOf(whitelist, settings, content) };
  }

  try {
    if (file === whitelist.file) throw new Error("its spec is the whitelist itself");
    const old = await specOf(whitelist, settings);
    const first = await downloadBy(old);
    // Only a spec says how a credential is sent. One that nobody has seen yet is believed only from the API itself.
    const isDue = !old && new OwnAccess(api, settings, first.now).isAt(new URL(source).origin);
    const { content, now } = isDue ? await downloadBy(first.now) : first;

    const allowed = Object.entries(tools ?? {}).map(([tool, { operation }]) => ({ tool, operation }));
    const gone = allowed.filter(({ operation }) => lacks(now, operation) && !lacks(old, operation));
    const warning = anonymity();
    if (warning && gone.length > 0)
      throw new Error(`the answer lacks ${listNames(gone.map(({ operation }) => operation))}`);

    const exists = fs.existsSync(file);
    const changed = !exists || !content.equals(fs.readFileSync(file));
    if (changed) writeFiles([{ file, action: exists ? "change" : "add", content }]);
    if (warning) diagnostics.push({ severity: "warning", message: warning, place });
    for (const { tool, operation } of gone) {
      const message = `The pulled spec lacks ${operation}, which ${tool} allows.`;
      diagnostics.push({
        severity: "warning",
        message,
        tool,
        place: whitelist.placeOf("apis", api, "tools", tool, "operation"),
      });
    }
    return { file, changed };
  } catch (error) {
    const reason = reasonOf((error as Error).cause ?? error).replace(/\.$/, "");
    const inAnswer = error instanceof DiagnosticError ? error.diagnostic.place : undefined;
    const where = inAnswer ? ` (line ${inAnswer.line} of the answer)` : "";
    diagnostics.push({
      severity: "error",
      message: `Cannot pull the spec of ${api}: ${reason}${where}.`,
      hint: anonymity(),
      place,
    });
    return undefined;
  }
}

/** Copies each API's `source` to its `spec`. A spec whose download fails stays as it was. */
export async function pull({ config, onProgress, api: only }: ProjectOptions & { api?: string }) {
  const whitelist = loadWhitelist(config);
  const diagnostics = apiFaults(whitelist);
  const specs: { api: string; file: string; changed: boolean }[] = [];
  const sourced = chooseApis(whitelist, only).filter(([, { source }]) => source);
  if (sourced.length === 0 && diagnostics.length === 0) {
    const hint = "Add `source: <the spec's URL>` beside `spec`.";
    throw new DiagnosticError("There is no source to pull from.", {
      hint,
      place: whitelist.placeOf("apis", only ?? ""),
    });
  }
  for (const [api, entry] of sourced) {
    onProgress?.(`Pulling the spec of ${api}`);
    const pulled = await pullOne(whitelist, api, entry, diagnostics);
    if (pulled) specs.push({ api, ...pulled });
  }
  return { ok: !hasErrors(diagnostics), diagnostics, specs };
}
