// Holds a plan against the lock on disk: whether that must be written, and what needs `--accept` first.
import fs from "node:fs";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { readText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { isCurrentLock, type Lock, lockText } from "../review/lock.js";
import type { Widening } from "../review/spec-widening.js";
import { lockFileOf } from "../whitelist/locate.js";
import type { FileWrite } from "./files.js";
import type { Project } from "./load.js";
import { replanner } from "./replan.js";

export type { Widening };

export interface LockCheck {
  /** Absent if the lock on disk says the same, however it is laid out. */
  write?: FileWrite;
  widenings: Widening[];
  /** The errors that `--accept` lifts. */
  unaccepted: Diagnostic[];
}

function wideningErrors({ plan }: Project, widenings: Widening[]): Diagnostic[] {
  const tools = new Map(plan.tools.map((tool) => [tool.name, tool]));
  return widenings.map(({ tool, message, uncertain }) => ({
    severity: "error",
    message: uncertain
      ? `The old entry of ${tool} no longer fits the spec, so toolmint cannot tell whether your edit or the spec made it wider: ${message}`
      : `A change in the spec makes ${tool} wider than its lock: ${message}`,
    hint: "Narrow the entry, or allow this with `toolmint generate --accept`.",
    place: tools.get(tool)?.placeOf(),
    tool,
  }));
}

export async function checkLock(project: Project, lock: Lock): Promise<LockCheck> {
  const file = lockFileOf(project.whitelist.file);
  const oldText = fs.existsSync(file) ? readText(file) : undefined;
  if (oldText !== undefined && isCurrentLock(oldText, lock)) return { widenings: [], unaccepted: [] };
  const content = lockText(lock);
  if (oldText === undefined) return { write: { file, action: "add", content }, widenings: [], unaccepted: [] };
  const { parseLockSides } = await import("../review/parse-lock.js");
  const sides = parseLockSides(oldText, displayPath(file));
  const { specWidenings } = await import("../review/spec-widening.js");
  const widenings = specWidenings(sides, lock, replanner(project, sides));
  return { write: { file, action: "change", content }, widenings, unaccepted: wideningErrors(project, widenings) };
}

export const lostLock = (file: string): Diagnostic => ({
  severity: "error",
  message: `There are generated tools, and no ${displayPath(file)} to tell whether a spec has widened them.`,
  hint: "Restore the lock from version control, or start a new one with `toolmint generate --accept`.",
});
