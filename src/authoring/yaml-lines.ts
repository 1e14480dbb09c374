// Pieces of a whitelist as lines of text. Writing them by hand keeps comments where a person would put them.
import { stringify } from "yaml";
import { escapeInvisible } from "../diagnostics/invisible.js";
import { unicodeEscapes } from "../runtime/escape.js";

const COMMENT_WIDTH = 100;

/** On one line, and with nothing in it that a reader cannot see. */
export function inline(value: unknown): string {
  const flowCollectionPadding = !Array.isArray(value);
  const text = stringify(value, { collectionStyle: "flow", lineWidth: 0, flowCollectionPadding }).trimEnd();
  if (!text.includes("\n") && escapeInvisible(text) === text) return text;
  return JSON.stringify(value).replace(/[^ -~]/g, unicodeEscapes);
}

export const oneLine = (text: string) => escapeInvisible(text.replace(/\s+/g, " ").trim());

export const pair = (key: string, value: unknown, note?: string) =>
  `${inline(key)}: ${inline(value)}${note ? ` # ${oneLine(note)}` : ""}`;

export function comment(text: string): string[] {
  const lines = oneLine(text).match(new RegExp(`\\S.{0,${COMMENT_WIDTH}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line) => `# ${line}`);
}

export const indented = (lines: string[], width = 2) => lines.map((line) => line && " ".repeat(width) + line);
