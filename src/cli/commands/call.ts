import { isUtf8 } from "node:buffer";
import { Console } from "node:console";
import { text as readAll } from "node:stream/consumers";
import { withBase64 } from "../../adapters/attachment.js";
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { reasonOf } from "../../diagnostics/failure.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { loadTools } from "../../project/load-tools.js";
import {
  type AnyTool,
  createToolset,
  previewRequest,
  type RequestPreview,
  type ToolEvent,
  type ToolResult,
} from "../../runtime/index.js";
import { operationOf } from "../../runtime/operation/tool.js";
import { followEnvProxy } from "../connections.js";
import type { CommonOptions } from "../options.js";
import { EXIT, print, printJson, printNote } from "../terminal.js";

interface CallOptions extends CommonOptions {
  context?: Record<string, string>;
  dryRun?: boolean;
  approve?: boolean;
}

function bodyText(body: RequestPreview["body"]): string | undefined {
  if (!(body instanceof Uint8Array)) return body;
  return isUtf8(body) ? new TextDecoder().decode(body) : `[${body.length} bytes]`;
}

function requestText({ method, url, headers, body }: Omit<RequestPreview, "ok">): string {
  const text = bodyText(body);
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return [`${method} ${url}`, ...lines, ...(text === undefined ? [] : ["", text])].join("\n").replaceAll("\r\n", "\n");
}

const MERGE_NOTE = "Then it sends back what it has read, with this body laid over that:";

function printRequest(preview: RequestPreview, format: string | undefined) {
  if (format === "json") return printJson({ ...preview, body: bodyText(preview.body) });
  const put = preview.merge ? [MERGE_NOTE, requestText(preview.merge)] : [];
  print(escapeInvisible([requestText(preview), ...put].join("\n\n")));
}

/** A failure's text is for a model. This is what a person can do about it here. */
function adviceOn({ kind, message }: { kind: string; message: string }): string | undefined {
  if (kind === "misconfigured" && message.includes("context key")) return "Give it with --context key=value.";
  if (kind === "invalid_input" && message.includes("not valid JSON")) return `Quote it for the shell: '{"id": 1}'.`;
  return kind === "not_found" ? "--dry-run shows the URL." : undefined;
}

function printResult(result: ToolResult, format: string | undefined) {
  if (format === "json") printJson(withBase64(result));
  else {
    print(escapeInvisible(result.text));
    const advice = result.ok ? undefined : adviceOn(result.error);
    if (advice) printNote(`hint: ${advice}`);
  }
  return result.ok ? EXIT.ok : EXIT.failed;
}

/** Each page, and each step of a workflow, reports its own. */
function driftPrinter(): (event: ToolEvent) => void {
  const printed = new Set<string>();
  return (event) => {
    if (event.type !== "drift") return;
    const line = `drift: ${event.tool}: ${event.path || "the answer"}: expected ${event.expected}, received ${event.received}`;
    if (!printed.has(line)) printNote(escapeInvisible(line));
    printed.add(line);
  };
}

export async function run(name: string, json: string, { config, format, context = {}, dryRun, approve }: CallOptions) {
  // What a hook logs must not mix with the result.
  globalThis.console = new Console(process.stderr);
  const tools = await loadTools(config, [name]);
  const args = json === "-" ? await readAll(process.stdin) : json;

  const tool = tools.find((each) => each.name === name) as AnyTool;

  if (dryRun) {
    if (!operationOf(tool)) throw new DiagnosticError(`${name} is a workflow, so it has no one request to show.`);
    const preview = previewRequest(tool, args, { context });
    return preview.ok ? printRequest(preview, format) : printResult(preview, format);
  }

  if (tool.internal) {
    throw new DiagnosticError(`${name} is internal, so no model can call it.`, {
      hint: "Call a workflow that uses it, or see its request with --dry-run.",
    });
  }

  await followEnvProxy();
  const toolset = createToolset(tools, {
    onEvent: driftPrinter(),
    approve({ prompt }) {
      if (!approve) printNote(`${prompt}\n${name} needs approval. Give it with --approve.`);
      return approve === true;
    },
    onError: (error) => printNote(escapeInvisible(`Cause: ${reasonOf(error)}`)),
  });
  try {
    // In a run, a tool with maxCalls can be called, and one with requires says what it lacks.
    return printResult(await toolset.startRun({ context }).call(name, args), format);
  } finally {
    await toolset.close();
  }
}
