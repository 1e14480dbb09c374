// The texts that replace a tool's own: `text`, `empty` and `errors`.
import { HOOK } from "../../whitelist/schema.js";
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
  const errors = [settings.errors, entry.errors]
    .flatMap((map) => Object.entries(map ?? {}))
    .map(([status, template]) => [status.toLowerCase(), template]);
  return {
    errors: nonEmpty(errors) && (Object.fromEntries(errors) as Record<string, string>),
    empty,
    text: isHook ? { hook: text } : text,
  };
}
