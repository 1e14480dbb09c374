import type { Answer } from "../call.js";
import { DEFAULT_MAX_CHARS, type ToolDescriptor } from "../descriptor.js";
import { clip, oneLine } from "../escape.js";
import { isObject } from "../json.js";
import { hasNoRows, rowsPath } from "../paths.js";
import { dataWriterOf, writerOf } from "./custom.js";
import { fenceText, layOut, type Rendered } from "./layout.js";
import { displayTable } from "./table.js";
import { ValueWriter } from "./values.js";

export interface SuccessText extends Rendered {
  display: string | undefined;
}

/** `notices` are sentences such as how to get the next page. Each gets a line, in brackets. */
export type TextRenderer = (answer: Answer, input: unknown, notices: (string | undefined)[]) => SuccessText;

/** What headers and notices must leave for the data. */
const LEAST_ROOM = 40;
const UNMATCHED = "The call succeeded. The response has none of the fields that this tool shows.";

function underHeadline(headline: string, data: unknown, budget: number): Rendered {
  const room = budget - headline.length - 1;
  if (!isObject(data) || hasNoRows(data)) return { text: headline, truncated: false };
  if (room < LEAST_ROOM) return { text: headline, truncated: true };
  const { text, truncated } = layOut(data, room);
  return { text: `${headline}\n${text}`, truncated };
}

/** The text for bytes, or for a string of several lines. Other data has the default layout. */
function wholeBodyText({ data, mediaType = "binary data" }: Answer, budget: number): Rendered | undefined {
  if (data instanceof Uint8Array) return { text: `Received ${data.length} bytes of ${mediaType}.`, truncated: false };
  return typeof data === "string" && data.includes("\n") ? fenceText(data, budget) : undefined;
}

/** Each line starts with its line break. */
function headerLines(headers: Record<string, string>, budget: number): string {
  const writer = new ValueWriter(budget, budget);
  return Object.entries(headers)
    .map(([name, value]) => `\n${name}: ${writer.write(value, "afterLabel")}`)
    .join("");
}

/** Makes a tool's success text from projected data. What its template or hook throws is passed on. */
export function createTextRenderer(tool: ToolDescriptor): TextRenderer {
  const { output, maxChars = DEFAULT_MAX_CHARS } = tool;
  const text = tool.text ? dataWriterOf(tool, tool.text) : undefined;
  const empty = tool.empty ? writerOf(tool.empty) : text;

  function headlineOf({ status }: Answer): string {
    if (tool.effect === "read" && output !== "none") return "The call succeeded, with no results.";
    return status === 202 ? "Accepted. The work may not have finished yet." : "Done.";
  }

  function renderData(answer: Answer, input: unknown, budget: number): Rendered {
    const { data } = answer;
    if (answer.unmatched) return underHeadline(UNMATCHED, data, budget);
    const noRows = hasNoRows(data, tool.empty ? rowsPath(tool, data) : tool.rows);
    return (
      (noRows ? empty : text)?.(input, data, budget) ??
      wholeBodyText(answer, budget) ??
      (noRows ? underHeadline(headlineOf(answer), data, budget) : layOut(data, budget))
    );
  }

  return (answer, input, notices) => {
    const { data, headers } = answer;
    const table = tool.display && displayTable(tool, data);
    let footer = headers ? headerLines(headers, maxChars) : "";
    for (const notice of [...notices, table?.notice]) if (notice) footer += `\n[${oneLine(notice)}]`;

    const shownFooter = clip(footer, maxChars - LEAST_ROOM);
    const budget = maxChars - shownFooter.length;
    const body = renderData(answer, input, budget);
    return {
      text: clip(body.text, budget) + shownFooter,
      truncated: body.truncated || body.text.length > budget || shownFooter !== footer,
      display: table?.block,
    };
  };
}
