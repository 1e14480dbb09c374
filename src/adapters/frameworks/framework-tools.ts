// What the framework adapters share: options, and the call into the runtime.

import { isObject } from "../../runtime/json.js";
import type {
  AnyTool,
  ApprovalRequest,
  Approver,
  ArgsOf,
  Context,
  ToolCaller,
  ToolResult,
} from "../../runtime/types.js";
import { type DefinitionOptions, defineForModel, isPlainRead, type ModelDefinition } from "../definitions.js";

export interface FrameworkOptions<T extends AnyTool = AnyTool> extends DefinitionOptions<T> {
  /** Who approves a call: the user, through the framework's pause (the default), or the toolset's `approve`. */
  approval?: "framework" | "toolset" | undefined;
}

/** A tool of unknown type takes `never`, which no framework accepts as arguments. */
export type InputOf<T extends AnyTool> = [ArgsOf<T>] extends [never] ? unknown : ArgsOf<T>;

/** What the person who approves a call is shown. It is plain JSON, for a framework to store. */
export interface PendingApproval extends Pick<ApprovalRequest, "prompt" | "message" | "unvouched"> {
  type: "tool_approval";
  name: string;
  /** Validated: exactly what is sent. */
  args: unknown;
}

interface FrameworkCall {
  context: unknown;
  signal: AbortSignal | undefined;
  callId: string | undefined;
  /** The decision that the framework recorded for this very call. Without one, the toolset's approver is asked. */
  approved: boolean | undefined;
}

export interface FrameworkTool extends ModelDefinition {
  /** Whether a second call would change nothing, at the API or in the run's counts. */
  repeatable: boolean;
  /** Whether the framework should ever pause for this tool. */
  mayPause: boolean;
  /** Nothing, unless the framework should pause for this call. */
  pendingApproval(args: unknown, context?: unknown): Promise<PendingApproval | undefined>;
  call(args: unknown, call: FrameworkCall): Promise<ToolResult>;
}

export function frameworkTools<T extends AnyTool>(
  source: ToolCaller<T>,
  options: FrameworkOptions<T>,
): FrameworkTool[] {
  const { caller, definitions } = defineForModel(source, options);
  const { approval = "framework" } = options;
  const pauses = approval === "framework";
  if (!pauses && approval !== "toolset") throw new TypeError('approval must be "framework" or "toolset".');
  const toolsByName = new Map(caller.tools.map((tool) => [tool.name, tool]));
  return definitions.map((tool) => {
    const original = toolsByName.get(tool.name) as AnyTool;
    const mayPause = pauses && original.approval !== "never";
    return {
      ...tool,
      repeatable: isPlainRead(original),
      mayPause,
      async pendingApproval(args, context) {
        const request = mayPause && (await caller.pendingApproval(tool.name, args, contextOption(context)));
        if (!request) return undefined;
        const { tool: name, input, prompt, message, unvouched } = request;
        return { type: "tool_approval", name, args: input, prompt, message, unvouched };
      },
      call: (args, { context, signal, callId, approved }) =>
        caller.call(tool.name, args, {
          ...contextOption(context),
          signal,
          callId,
          approve: pauses && approved ? approveAsShown : undefined,
          declined: pauses && approved === false,
        }),
    };
  });
}

const contextOption = (context: unknown) => (isObject(context) ? { context: context as Context } : {});

/** The person saw the outermost call, and none of its steps. Those are left to the toolset's approver. */
const approveAsShown: Approver = ({ partOf }) => (partOf === undefined ? true : "toolset");
