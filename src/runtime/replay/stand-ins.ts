// Today's tools with their validation and guards as they are, and a recording in place of the network.
import type { Answer, Call, ValidInput } from "../call.js";
import type { OperationDescriptor, Placement, ToolDescriptor } from "../descriptor.js";
import { CallFailure } from "../failure.js";
import { watchedForHook } from "../guards/context.js";
import { getOrInsert } from "../maps.js";
import { mergeReadOf } from "../operation/merge.js";
import { CORE, coreOf } from "../pipeline/core.js";
import { readingCore } from "../pipeline/guard-reads.js";
import { type CallScope, createScope, type ToolCore } from "../pipeline/scope.js";
import { createRequestBuilder } from "../request/build.js";
import type { AnyTool } from "../types.js";

/** What the stand-ins ask about the call that is being judged. */
export interface Recorded {
  call: Call;
  /** In place of the tool's own validation, where that cannot be repeated. */
  validInputOf(tool: ToolDescriptor): ValidInput | undefined;
  /** For a read of one of its guards. It throws the read's failure. */
  answerTo(tool: ToolDescriptor, valid: ValidInput): Answer;
  runHook<T>(hook: () => T): T;
}

const NO_TEXT = { text: "", truncated: false, display: undefined, attachment: undefined };
const NO_ANSWER: Answer = { data: null, status: 200 };

export function standInScope(tools: readonly AnyTool[], current: () => Recorded): CallScope {
  const standIns = new Map<ToolCore, ToolCore>();
  const standInFor = (core: ToolCore) => getOrInsert(standIns, core, create);

  function create(core: ToolCore): ToolCore {
    const { reads, validate: hook } = core.descriptor;
    const descriptor: ToolDescriptor = {
      ...core.descriptor,
      reads:
        reads &&
        Object.fromEntries(
          Object.entries(reads).map(([name, tool]) => [name, { [CORE]: standInFor(coreOf(tool as AnyTool)) }]),
        ),
      validate:
        hook &&
        ((input, context, given) =>
          current().runHook(() => hook(input, watchedForHook({ ...context }, current().call), given))),
    };
    let checkRequest: ((valid: ValidInput) => void) | undefined;
    return {
      descriptor,
      ...readingCore(descriptor),
      steps: core.steps?.map(standInFor),
      isWorkflow: core.isWorkflow,
      validate: (args) => current().validInputOf(descriptor) ?? core.validate(args),
      prepare(_, valid, { forGuard }) {
        checkRequest ??= requestCheckOf(descriptor);
        checkRequest(valid);
        const perform = async () => (forGuard ? current().answerTo(descriptor, valid) : NO_ANSWER);
        return { identity: () => undefined, perform };
      },
      render: () => NO_TEXT,
    };
  }

  const cores = new Map(tools.map((tool) => [tool.name, standInFor(coreOf(tool))]));
  const offline = { send: () => Promise.reject(new Error("A replay sends nothing.")), close: async () => {} };
  const uncached: CallScope["cache"]["read"] = (_call, _tool, job) => job.perform();
  return { ...createScope(offline, cores, {}), cache: { read: uncached, write: uncached } };
}

/** A valid argument may still be one that no request can carry. The host's values are not at hand, and any will do. */
function requestCheckOf(tool: ToolDescriptor): (valid: ValidInput) => void {
  if (!("request" in tool)) return () => {};
  const operation = tool as OperationDescriptor;
  const sent = operation.merge ? [operation, mergeReadOf(operation, operation.merge)] : [operation];
  const builders = sent.map(({ request, inputRules }) => {
    const inputs = request.inputs?.map(
      (each): Placement => ("env" in each || "context" in each ? { to: each.to, value: "1" } : each),
    );
    return createRequestBuilder({ ...request, inputs }, inputRules);
  });
  return ({ wireInput }) => {
    try {
      for (const build of builders) build(wireInput);
    } catch (error) {
      if (!(error instanceof CallFailure) || error.kind === "invalid_input") throw error;
    }
  };
}
