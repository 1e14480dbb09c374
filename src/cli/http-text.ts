// Requests and answers as a person reads them, for `--dry-run` and `--trace`.
import { isUtf8 } from "node:buffer";
import { escapeInvisible } from "../diagnostics/invisible.js";
import type { WireBody, WireRecord } from "../runtime/types.js";

export function bodyText(body: WireBody | undefined): string | undefined {
  if (!(body instanceof Uint8Array)) return body;
  return isUtf8(body) ? new TextDecoder().decode(body) : `[${body.length} bytes]`;
}

function messageText(first: string, headers: Record<string, string | string[]>, body: WireBody | undefined): string {
  const text = bodyText(body);
  const lines = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((one) => `${name}: ${one}`));
  return escapeInvisible([first, ...lines, ...(text ? ["", text] : [])].join("\n").replaceAll("\r\n", "\n"));
}

export const requestText = ({ method, url, headers, body }: WireRecord["request"]) =>
  messageText(`${method} ${url}`, headers, body);

/** Every line gets the mark, so that a body cannot pass for a request or a note. */
const marked = (mark: string, text: string) =>
  text
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => (line ? `${mark} ${line}` : mark));

export function traceText({ tool, to, request, response, fault, durationMs }: WireRecord): string {
  const lines = [
    `* ${tool}${to === "token" ? ", signing in" : ""} (${Math.round(durationMs)} ms)`,
    ...marked(">", requestText(request)),
    ...(response ? marked("<", messageText(`HTTP ${response.status}`, response.headers, response.body)) : []),
  ];
  if (response?.unreadable) lines.push(`! The body ${response.unreadable}.`);
  if (fault) {
    const happened = fault.sent ? "No whole answer came" : "It was not sent";
    lines.push(...marked("!", escapeInvisible(`${happened}: ${fault.message}`)));
  }
  return `${lines.join("\n")}\n\n`;
}
