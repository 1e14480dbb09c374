import { text as readAll } from "node:stream/consumers";
import { withBase64 } from "../../adapters/attachment.js";
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { reasonOf } from "../../diagnostics/failure.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { loadTools } from "../../project/load-tools.js";
import { checkingOptions, withOwnOptions } from "../../project/setup.js";
import {
  type AnyTool,
  type Approver,
  createToolset,
  previewRequest,
  type RequestPreview,
  type ToolEvent,
  type ToolFailure,
  type ToolResult,
  type ToolsetOptions,
} from "../../runtime/index.js";
import { operationOf } from "../../runtime/operation/tool.js";
import { recordingLog } from "../audit-log.js";
import { followEnvProxy } from "../connections.js";
import { bodyText, requestText, traceText } from "../http-text.js";
import type { CommonOptions } from "../options.js";
import { withSetup } from "../setup.js";
import { EXIT, logToStderr, print, printJson, printNote } from "../terminal.js";

interface CallOptions extends CommonOptions {
  context?: Record<string, string>;
  dryRun?: boolean;
  approve?: boolean;
  trace?: boolean;
  run?: string;
  user?: string[];
  record?: string;
  setup?: string;
}

const MERGE_NOTE = "Then it sends back what it has read, with this body laid over that:";

function printRequest(preview: RequestPreview, format: string | undefined) {
  if (format === "json") return printJson({ ...preview, body: bodyText(preview.body) });
  const put = preview.merge ? [MERGE_NOTE, requestText(preview.merge)] : [];
  print([requestText(preview), ...put].join("\n\n"));
}

/** A failure's text is for a model. This is what a person can do about it here. */
function adviceOn({ kind, message, status }: ToolFailure["error"], isTraced: boolean): string | undefined {
  const key = kind === "misconfigured" && /the context key ([\w.-]+)/.exec(message)?.[1];
  if (key) return `Give it with --context ${key}=<value>.`;
  if (kind === "invalid_input" && message.includes("not valid JSON")) return `Quote it for the shell: '{"id": 1}'.`;
  // With no status, the failure is a workflow's own.
  if (isTraced || status === undefined) return undefined;
  if (kind === "rejected" || kind === "bad_response") return "--trace shows the API's whole answer.";
  return kind === "not_found" ? "--dry-run shows the URL." : undefined;
}

function printResult(result: ToolResult, { format, trace = false }: CallOptions) {
  if (format === "json") printJson(withBase64(result));
  else {
    print(escapeInvisible(result.text));
    const advice = result.ok ? undefined : adviceOn(result.error, trace);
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

export function run(name: string, json: string, options: CallOptions) {
  if (options.run === "") throw new DiagnosticError("--run needs a name.", { hint: "Is a shell variable unset?" });
  logToStderr();
  return withSetup(options.setup, (setup) => call(name, json, options, setup));
}

async function call(name: string, json: string, options: CallOptions, setup: ToolsetOptions) {
  const { config, format, context = {}, dryRun, run: id, user = [] } = options;
  // The other tools say what a run must remember of this call, which APIs a setup may name, and what else is secret.
  const needsAll = id ?? options.setup ?? options.record;
  let tools = await loadTools(config, needsAll === undefined ? [name] : undefined);
  // For a name that the whitelist lacks, this says what may have been meant.
  if (!tools.some((each) => each.name === name)) tools = await loadTools(config, [name]);
  const args = json === "-" ? await readAll(process.stdin) : json;

  const tool = tools.find((each) => each.name === name) as AnyTool;

  if (dryRun) {
    const api = operationOf(tool)?.api;
    if (api === undefined) throw new DiagnosticError(`${name} is a workflow, so it has no one request to show.`);
    const preview = previewRequest(tool, args, { context, baseUrl: setup.apis?.[api]?.baseUrl });
    return preview.ok ? printRequest(preview, format) : printResult(preview, options);
  }

  if (tool.internal) {
    throw new DiagnosticError(`${name} is internal, so no model can call it.`, {
      hint: "Call a workflow that uses it, or see its request with --dry-run.",
    });
  }

  await followEnvProxy();
  const own = await ownOptions(name, options, setup);
  const toolset = checkingOptions(() => createToolset(tools, withOwnOptions(setup, own)));
  try {
    // In a run, a tool with maxCalls can be called, and one with requires says what it lacks.
    const run = toolset.startRun({ id, context });
    for (const text of user) await run.addUserText(text);
    const result = await run.call(name, args);
    const code = printResult(result, options);
    const lacksHistory = tool.needsRun && id === undefined && !result.ok && result.error.kind === "denied";
    if (lacksHistory && format !== "json")
      printNote("hint: To build on earlier calls, give each the same --run <name>.");
    return code;
  } finally {
    await toolset.close();
  }
}

/** A setup's approver and run store are used where no flag answers. */
async function ownOptions(name: string, options: CallOptions, setup: ToolsetOptions): Promise<ToolsetOptions> {
  const { config, approve, trace, run, record } = options;
  const decline: Approver = ({ prompt }) => {
    printNote(`${prompt}\n${name} needs approval. Give it with --approve.`);
    return false;
  };
  const needsFile = run !== undefined && !setup.runStore;
  return {
    runStore: needsFile ? (await import("../../project/run-file.js")).runFile(config, run) : undefined,
    approve: approve ? () => true : (setup.approve ?? decline),
    onEvent: driftPrinter(),
    onWire: trace ? (wire) => printNote(traceText(wire)) : undefined,
    onRecord: record === undefined ? undefined : recordingLog(record),
    onError: (error) => printNote(escapeInvisible(`Cause: ${reasonOf(error)}`)),
  };
}
