// What search mode and the dialects have in common: a caller in front of another.
import { APPROVING, approvingOf } from "../runtime/guards/one-time-keys.js";
import type { AnyTool, Run, ToolCaller } from "../runtime/types.js";

export interface InnerCall {
  name: string;
  args: unknown;
}

/** Questions about approval go to `caller`, about the call that `innerCall` says is meant. So does a run's user text. */
export function passedOn<T extends AnyTool>(
  caller: ToolCaller<T>,
  innerCall: (name: string, args: unknown) => InnerCall | undefined,
): Pick<ToolCaller, "needsApproval" | "pendingApproval"> {
  const { addUserText } = caller as Partial<Run>;
  return {
    ...(addUserText && { addUserText }),
    ...{ [APPROVING]: approvingOf(caller) },
    needsApproval(name, args, options) {
      const inner = innerCall(name, args);
      return inner !== undefined && caller.needsApproval(inner.name, inner.args, options);
    },
    async pendingApproval(name, args, options) {
      const inner = innerCall(name, args);
      return inner && caller.pendingApproval(inner.name, inner.args, options);
    },
  };
}
