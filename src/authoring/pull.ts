import fs from "node:fs";
import path from "node:path";
import { EnvHttpProxyAgent, fetch } from "undici";
import { DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { writeFiles } from "../project/files.js";
import type { ProjectOptions } from "../project/prepare.js";
import { isObject } from "../runtime/json.js";
import { MAX_SPEC_BYTES, SpecDocument } from "../spec/document.js";
import { versionOf } from "../spec/load.js";
import { SpecNode } from "../spec/node.js";
import { loadWhitelist } from "../whitelist/load.js";
import { apiFaults, chooseApis } from "./apis.js";

const TIMEOUT_MS = 120_000;

async function download(source: string): Promise<Buffer> {
  const url = new URL(source);
  if (url.username || url.password) throw new Error("its URL holds a login, which a whitelist must not");
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_SPEC_BYTES) throw new Error("it is larger than the limit of 256 MiB for a spec");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } finally {
    await dispatcher.destroy();
  }
}

/** A login page or a broken file that arrives with a 200 must not replace a good spec. */
function assertIsSpec(file: string, content: Buffer) {
  const document = new SpecDocument(file, content, { isWhole: true });
  versionOf(document);
  const { paths, components, webhooks } = SpecNode.rootOf(document).fields;
  if (![paths, components, webhooks].some(isObject)) throw new Error("the answer has no paths");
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
  for (const [api, { source = "", spec }] of sourced) {
    onProgress?.(`Pulling the spec of ${api}`);
    const file = path.resolve(whitelist.dir, spec);
    try {
      if (file === whitelist.file) throw new Error("its spec is the whitelist itself");
      const content = await download(source);
      assertIsSpec(file, content);
      const exists = fs.existsSync(file);
      const changed = !exists || !content.equals(fs.readFileSync(file));
      if (changed) writeFiles([{ file, action: exists ? "change" : "add", content }]);
      specs.push({ api, file, changed });
    } catch (error) {
      const reason = reasonOf((error as Error).cause ?? error).replace(/\.$/, "");
      const place = whitelist.placeOf("apis", api, "source");
      const inAnswer = error instanceof DiagnosticError ? error.diagnostic.place : undefined;
      const where = inAnswer ? ` (line ${inAnswer.line} of the answer)` : "";
      diagnostics.push({ severity: "error", message: `Cannot pull the spec of ${api}: ${reason}${where}.`, place });
    }
  }
  return { ok: !hasErrors(diagnostics), diagnostics, specs };
}
