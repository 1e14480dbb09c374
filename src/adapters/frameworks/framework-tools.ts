// What the framework adapters share: options, and the call into the runtime.

import { sha256 } from "#platform";
import { approvingOf, OneTimeKeys } from "../../runtime/guards/one-time-keys.js";
import { isObject } from "../../runtime/json.js";
import type { AnyTool, ApprovalRequest, ArgsOf, Context, ToolCaller, ToolResult } from "../../runtime/types.js";
import { type DefinitionOptions, defineForModel, isPlainRead, type ModelDefinition } from "../definitions.js";

export interface FrameworkOptions<T extends AnyTool = AnyTool> extends DefinitionOptions<T> {
  /** Who approves a call: the user, through the framework's pause (the default), or the toolset's `approve`. */
  approval?: "framework" | "toolset" | undefined;
}

/** A tool of unknown type takes `never`, which no framework accepts as arguments. */
export type InputOf<T extends AnyTool> = [ArgsOf<T>] extends [never] ? unknown : ArgsOf<T>;

/** What the person who approves a call is shown. It is plain JSON, for a framework to store. */
export interface PendingApproval extends Pick<ApprovalRequest, "prompt" | "message" | "unvouched" | "target"> {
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
  approved?: boolean | undefined;
  /** The question's own id, where the framework would take its answer twice. It is good once. */
  approvalId?: string | undefined;
}

type Question = Pick<FrameworkCall, "callId" | "approvalId">;

export interface FrameworkTool extends ModelDefinition {
  /** Whether a second call would change nothing, at the API or in the run's counts. */
  repeatable: boolean;
  /** Whether the framework should ever pause for this tool. */
  mayPause: boolean;
  /** Nothing, unless the framework should pause for this call. */
  pendingApproval(args: unknown, context?: unknown): Promise<PendingApproval | undefined>;
  /** For a framework whose questions may share an id: this one has been asked anew, so a yes to it is good again. */
  renew(args: unknown, question: Question): Promise<void>;
  call(args: unknown, call: FrameworkCall): Promise<ToolResult>;
}

const SPENT = "Its approval has been used before, so an earlier request may have made the call.";

export function frameworkTools<T extends AnyTool>(
  source: ToolCaller<T>,
  options: FrameworkOptions<T>,
): FrameworkTool[] {
  const { caller, definitions } = defineForModel(source, options);
  const { approval = "framework" } = options;
  const pauses = approval === "framework";
  if (!pauses && approval !== "toolset") throw new TypeError('approval must be "framework" or "toolset".');
  const toolsByName = new Map(caller.tools.map((tool) => [tool.name, tool]));
  const ownKeys = new OneTimeKeys();
  return definitions.map((tool) => {
    const original = toolsByName.get(tool.name) as AnyTool;
    const mayPause = pauses && original.approval !== "never";
    const keyOf = (args: unknown, { approvalId, callId }: Question) =>
      sha256(JSON.stringify([approvalId, callId, tool.name, parsed(args)]));
    return {
      ...tool,
      repeatable: isPlainRead(original),
      mayPause,
      async pendingApproval(args, context) {
        const request = mayPause && (await caller.pendingApproval(tool.name, args, contextOption(context)));
        if (!request) return undefined;
        const { tool: name, input, prompt, message, unvouched, target } = request;
        return {
          type: "tool_approval",
          name,
          args: input,
          prompt,
          message,
          unvouched,
          ...(target !== undefined && { target }),
        };
      },
      // If the store fails, a yes is at worst refused.
      renew: (args, question) => (approvingOf(source)?.keys ?? ownKeys).issue(keyOf(args, question)).catch(() => {}),
      async call(args, { context, signal, callId, approved, approvalId }) {
        let isSpent = false;
        async function approve({ partOf, run }: ApprovalRequest) {
          // The person saw the outermost call, and none of its steps. Those are left to the toolset's approver.
          if (partOf !== undefined) return "toolset" as const;
          if (approvalId === undefined) return true;
          const keys = (approvingOf(source) ?? approvingOf(run))?.keys ?? ownKeys;
          isSpent = !(await keys.spend(keyOf(args, { approvalId, callId }))).isFirst;
          return !isSpent;
        }
        const result = await caller.call(tool.name, args, {
          ...contextOption(context),
          signal,
          callId,
          approve: pauses && approved ? approve : undefined,
          declined: pauses && approved === false,
        });
        return isSpent ? { ...result, text: `${result.text} ${SPENT}` } : result;
      },
    };
  });
}

const contextOption = (context: unknown) => (isObject(context) ? { context: context as Context } : {});

/** Of arguments that are valid. A framework may give one call's as a value, and later as text. */
const parsed = (args: unknown) => (typeof args === "string" ? JSON.parse(args.trim() || "{}") : args);
