// Decides which generated tools may run: none that its whitelist has since dropped or changed.
import fs from "node:fs";
import path from "node:path";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { readText } from "../diagnostics/read-text.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { toolFileName } from "../emit/names.js";
import { type Lock, lockedEntry, lockedSettings, lockedWorkflowEntry } from "../review/lock.js";
import { parseLock } from "../review/parse-lock.js";
import { sameJson } from "../review/stable-json.js";
import type { Whitelist } from "../whitelist/load.js";
import { lockFileOf } from "../whitelist/locate.js";
import type { ApiSettings, ToolEntry, WorkflowEntry } from "../whitelist/schema.js";
import { outDirOf } from "./out-dir.js";

type Entry = { api: string; settings: ApiSettings; entry: ToolEntry } | { workflow: WorkflowEntry };

function entriesOf({ data }: Whitelist): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [api, { tools, ...settings }] of Object.entries(data.apis)) {
    for (const [name, entry] of Object.entries(tools ?? {})) entries.set(name, { api, settings, entry });
  }
  for (const [name, workflow] of Object.entries(data.workflows ?? {})) entries.set(name, { workflow });
  return entries;
}

/** Whether the lock would record this entry, and a tool's API, as it already does. */
function isLocked(lock: Lock, name: string, now: Entry): boolean {
  if ("workflow" in now) return sameJson(lock.workflows?.[name]?.entry, lockedWorkflowEntry(now.workflow));
  return (
    sameJson(lock.tools[name]?.entry, lockedEntry(now.entry)) &&
    sameJson(lock.apis[now.api], lockedSettings(now.settings))
  );
}

/** Sorted names: every tool and workflow, or those in `only` with the steps and fallbacks that they need. */
export function selectTools(whitelist: Whitelist, only: string[] | undefined): string[] {
  const [fault] = whitelist.diagnostics;
  if (fault) throw new DiagnosticError(fault.message, fault);
  const entries = entriesOf(whitelist);
  const outDir = outDirOf(whitelist);
  const lockFile = lockFileOf(whitelist.file);
  const lock = fs.existsSync(lockFile) ? parseLock(readText(lockFile), lockFile) : undefined;

  const names = new Set(only ?? [...entries.keys()].sort());
  for (const name of names) {
    const found = entries.get(name);
    if (!found) {
      const hint = didYouMean(name, entries.keys()) ?? "`toolmint list --allowed` shows them.";
      throw new DiagnosticError(`The whitelist has no tool named "${name}".`, { hint });
    }
    const refuse = (state: string) => {
      const at = "workflow" in found ? ["workflows", name] : ["apis", found.api, "tools", name];
      throw new DiagnosticError(`${name} ${state}.`, {
        hint: "Run `toolmint generate`.",
        place: whitelist.placeOf(...at),
      });
    };
    if (!lock || !fs.existsSync(path.join(outDir, toolFileName(name)))) refuse("has not been generated");
    else if (!isLocked(lock, name, found)) refuse("has changed in the whitelist since it was generated");
    for (const needed of "workflow" in found ? found.workflow.uses : [found.entry.fallback ?? name]) names.add(needed);
  }
  return [...names].sort();
}
