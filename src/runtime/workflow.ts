// Generated workflows: one tool to the model, whose steps are calls of other tools.

import type { z } from "zod";
import type { ToolDescriptor, ToolTypes } from "./descriptor.js";
import { createValidator } from "./input/validate.js";
import { coreOf } from "./pipeline/core.js";
import { handWrittenTool } from "./pipeline/hand-written.js";
import { outsideSteps } from "./pipeline/steps.js";
import { checkFormat } from "./pipeline/tool.js";
import { readSource } from "./sources.js";
import type { DataIn } from "./tool-spec.js";
import type { AnyTool, ArgsOf, Context, DataOf, Tool, ToolResult } from "./types.js";

/** Its APIs are those of its steps. */
type WorkflowTypes = Omit<ToolTypes, "api">;

/** Tools by name. */
type Named<Uses> = { [Name in keyof Uses]: AnyTool };

type StepFunction<T extends AnyTool> = (
  ...args: Record<string, never> extends ArgsOf<T> ? [args?: ArgsOf<T>] : [args: ArgsOf<T>]
) => Promise<ToolResult<DataOf<T>>>;

/** Tools as a hook calls them. */
export type StepFunctions<Uses extends Named<Uses>> = { readonly [Name in keyof Uses]: StepFunction<Uses[Name]> };

/** A workflow's hook. It gives data, a step's result, or a failure. */
export type Workflow<Input, Uses extends Named<Uses>, Ctx, Data = unknown> = (
  input: Input,
  call: { tools: StepFunctions<Uses>; context: Ctx; signal: AbortSignal },
) => Data | ToolResult<Data> | Promise<Data | ToolResult<Data>>;

/** The data of a hook's successes. */
export type WorkflowData<Hook> = Hook extends (...args: never) => infer Given ? DataIn<Awaited<Given>> : unknown;

export interface WorkflowDescriptor<
  Types extends WorkflowTypes = WorkflowTypes,
  Uses extends Named<Uses> = Record<string, AnyTool>,
> extends Omit<ToolDescriptor<Types & { api: string }>, "api"> {
  format: number;
  input: () => z.core.$ZodType;
  uses: Uses;
  /** The keys of the context that the hook itself reads. */
  context?: string[];
  /** Imports the hook at the first call, since its file may import the generated ones. */
  load(): Promise<Workflow<Types["input"], Uses, Types["context"]>>;
}

export interface WorkflowTool<Types extends WorkflowTypes, Uses extends Named<Uses>>
  extends Tool<
    Types["name"],
    Types["args"],
    Types["data"],
    Types["context"],
    NonNullable<Uses[keyof Uses]["apis"]>[number]
  > {
  readonly uses: Readonly<Uses>;
}

/** Makes a tool from a generated workflow. */
export function workflowTool<Types extends WorkflowTypes, Uses extends Named<Uses>>(
  descriptor: WorkflowDescriptor<Types, Uses>,
): WorkflowTool<Types, Uses> {
  checkFormat(descriptor);
  const workflow = descriptor as unknown as WorkflowDescriptor;
  const uses = Object.freeze({ ...workflow.uses });
  let validate: ReturnType<typeof createValidator> | undefined;
  const tool = handWrittenTool({
    descriptor: { ...workflow, api: "" },
    uses: Object.values(uses),
    isWorkflow: true,
    validate(args) {
      validate ??= createValidator(workflow.input() as z.ZodType);
      return validate(args);
    },
    checkContext(context) {
      for (const key of workflow.context ?? []) readSource({ context: key }, context, workflow.name);
    },
    async execute(input: unknown, { context, signal }: { context: Context; signal: AbortSignal }) {
      const steps = Object.entries(uses).map(([name, step]) => [
        name,
        (args: unknown) => step.call(args as never, { context, signal } as never),
      ]);
      // What the file starts as it is imported belongs to no call.
      const run = await outsideSteps(() => workflow.load());
      signal.throwIfAborted();
      // The hook gets copies: guards have frozen the input, and the steps' context is not its to change.
      return run(structuredClone(input), { tools: Object.fromEntries(steps), context: { ...context }, signal });
    },
  });
  return Object.assign(tool, { uses }) as never;
}

/** Undefined for any other tool. */
export function workflowOf(tool: AnyTool): WorkflowDescriptor | undefined {
  const { descriptor } = coreOf(tool);
  return "load" in descriptor ? (descriptor as unknown as WorkflowDescriptor) : undefined;
}
