// The texts that replace a tool's own: `text`, `empty` and `errors`.
import { type ApiSettings, HOOK, type ToolEntry } from "../../whitelist/schema.js";
import { nonEmpty } from "../compact.js";
import type { PolicyPlanning } from "./index.js";
import { checkTemplate } from "./text-templates.js";

export function planTexts({ entry, settings, input, data, shared, report }: PolicyPlanning) {
  const { text, empty } = entry;
  const isHook = text !== undefined && HOOK.test(text);
  if (text !== undefined && !isHook && /^\S+\.[cm]?[jt]s(#\S*)?$/.test(text))
    report.error(["text"], "This looks like a hook, which is written ./file.ts#exportName.");
  const success = { input, ...(data && { data }) };
  if (text !== undefined && !isHook) checkTemplate(text, success, shared, ["text"], report);
  if (empty !== undefined) checkTemplate(empty, success, shared, ["empty"], report);
  for (const [status, template] of Object.entries(entry.errors ?? {})) {
    checkTemplate(
      template,
      { input, status: { type: "integer" }, detail: { type: "string" } },
      shared,
      ["errors", status],
      report,
    );
  }
  return { errors: errorTemplates(entry, settings), empty, text: isHook ? { hook: text } : text };
}

/** A tool's own, over its API's. */
export function errorTemplates(entry: ToolEntry, settings: ApiSettings): Record<string, string> | undefined {
  const errors = [settings.errors, entry.errors]
    .flatMap((map) => Object.entries(map ?? {}))
    .map(([status, template]) => [status.toLowerCase(), template]);
  return nonEmpty(errors) && Object.fromEntries(errors);
}
