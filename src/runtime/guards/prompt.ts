// The one text that a person is shown for an approval. Each line's start is ours, and no value can end its line.
import type { Input } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import { clipStrings, unicodeEscapes } from "../escape.js";
import { fill } from "../text/custom.js";
import type { ApprovalRequest } from "../types.js";

/** What is invisible, what reorders or breaks a line, and what would start markup if the text were rendered. */
const HIDING =
  /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Z}|<(?=[!/?a-zA-Z])|(?<=\])[([]|(?<=\p{M}{4})\p{M}/gu;
/** Enough spaces push the rest to where a new line would start. */
const PADDING = / {8,}/g;
const LONG = 200;

const visible = (text: string) =>
  text.replace(HIDING, unicodeEscapes).replace(PADDING, ({ length }) => ` (${length} spaces) `);

const written = (value: unknown) =>
  visible(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part)) ?? "null");

/** Long values are cut, so that none crowds out the author's words. They are whole among the arguments. */
export function messageOf({ approvalMessage }: ToolDescriptor, input: Input): string | undefined {
  if (approvalMessage === undefined) return undefined;
  const short = clipStrings(input, LONG);
  const message = fill(approvalMessage, { input: short }).trim();
  return visible(message.replace(/\s*\n\s*/g, " "));
}

type Question = Pick<ApprovalRequest, "tool" | "input" | "message" | "unvouched" | "partOf">;

export function promptOf({ tool, input, message, unvouched, partOf }: Question): string {
  const lines = [`Allow ${tool}${partOf === undefined ? "" : `, as part of ${partOf}`}?`];
  if (message) lines.push(`About it: ${message}`);
  if (unvouched.length > 0) {
    const wording = { from: "", linksFrom: "a link in ", sameRow: "as one row, " };
    const values = unvouched.map(({ rule, argument, value }) => `${wording[rule]}${argument}: ${written(value)}`);
    lines.push("Nothing vouches for:", ...listed(values));
  }
  const args = Object.entries(input).filter(([, value]) => value !== undefined);
  const values = args.map(([key, value]) => `${/^[\w$@-]+$/.test(key) ? key : written(key)}: ${written(value)}`);
  return [...lines, args.length > 0 ? "Arguments:" : "It has no arguments.", ...listed(values)].join("\n");
}

/** Long lines come last, where they push no other out of sight. */
const listed = (lines: string[]) =>
  lines.toSorted((a, b) => Math.max(a.length, LONG) - Math.max(b.length, LONG)).map((line) => `- ${line}`);
