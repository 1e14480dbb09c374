// The library API: what the commands do, for build scripts.
export type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
export { renderDiagnostics } from "../diagnostics/render.js";
export type { Change, Direction } from "../review/diff/rules.js";
export type { Finding } from "../review/findings/waivers.js";
export type { Widening } from "../review/spec-widening.js";
export type { ToolReview } from "../review/summary.js";
export type { ReplayVerdict, VerdictChange } from "../runtime/replay/replayer.js";
export { check } from "./check.js";
export { type DiffOptions, type DiffResult, diff } from "./diff.js";
export type { FileChange } from "./files.js";
export { checkAll, diffAll, type FleetOptions, type FleetResult, generateAll, reviewAll } from "./fleet.js";
export { type GenerateOptions, generate } from "./generate.js";
export { loadTools } from "./load-tools.js";
export type { ProjectOptions, ProjectResult } from "./prepare.js";
export { type ReplayOptions, type ReplayResult, replay } from "./replay.js";
export { type ReviewOptions, type ReviewResult, review } from "./review.js";
export { type Proposal, type TightenOptions, type TightenResult, tighten } from "./tighten.js";
export { type WhoQuery, type WhoResult, type WhoTool, who } from "./who.js";
