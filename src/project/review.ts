import path from "node:path";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import type { Comparison } from "../review/reports/views.js";
import type { Review } from "../review/review.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { compareWithBase } from "./diff.js";
import { loadProject } from "./load.js";
import type { ProjectOptions } from "./prepare.js";
import { revisionOf } from "./revision.js";

export interface ReviewOptions extends ProjectOptions {
  /** A lock file or a git ref, to add what has changed since. */
  base?: string | undefined;
  /** Also makes the page for reviewers. */
  html?: boolean | undefined;
}

export interface ReviewResult extends Review, Partial<Comparison> {
  /** The whitelist is valid, and no finding is an error. */
  ok: boolean;
  diagnostics: Diagnostic[];
  /** Absent if the whitelist could not be read. */
  whitelist?: string;
  html?: string;
}

/** Every tool's reach, and findings. Writes nothing. */
export async function review({ config, base, html, onProgress }: ReviewOptions = {}): Promise<ReviewResult> {
  const failed = { ok: false, apis: [], tools: [], tokens: 0, findings: [], waived: [], off: [] };
  try {
    onProgress?.("Reading the whitelist and its specs");
    const { whitelist, plan, diagnostics } = await loadProject(locateWhitelist(config));
    const loaded = { whitelist: whitelist.file, diagnostics };
    if (hasErrors(diagnostics)) return { ...failed, ...loaded };
    const comparison = base === undefined ? undefined : await compareWithBase(plan, whitelist.file, base);

    onProgress?.(`Reviewing ${plan.tools.length} tools`);
    const { reviewPlan } = await import("../review/review.js");
    const { loadTokenCounter } = await import("../review/tokens.js");
    const policy = { settings: whitelist.data.review, placeOf: whitelist.placeOf };
    const found = reviewPlan(plan, policy, await loadTokenCounter());
    const ok = !found.findings.some(({ severity }) => severity === "error");
    const result = { ok, ...found, ...comparison, ...loaded };
    if (!html) return result;
    const { reviewPage } = await import("../review/reports/page.js");
    const revision = await revisionOf(whitelist.file);
    return { ...result, html: reviewPage(plan, result, path.basename(whitelist.file), revision) };
  } catch (error) {
    return { ...failed, diagnostics: [diagnosticOf(error)] };
  }
}
