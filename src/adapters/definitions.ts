// What every framework and provider adapter starts from: definitions in a dialect, and the caller that reads it.
import type { AnyTool, ToolCaller } from "../runtime/types.js";
import type { AttachmentOptions } from "./attachment.js";
import {
  type DialectCaller,
  type DialectDefinition,
  type DialectName,
  type DialectOptions,
  withDialect,
} from "./dialects/index.js";

export interface DefinitionOptions<T extends AnyTool = AnyTool, Dialect extends DialectName = DialectName>
  extends DialectOptions<Dialect>,
    AttachmentOptions {
  /** Tools that the provider shows to the model only once its tool search finds them: all, or those named. */
  deferLoading?: boolean | readonly T["name"][] | undefined;
}

export interface ModelDefinition extends DialectDefinition {
  deferred: boolean;
}

export interface DefinedTools {
  caller: DialectCaller;
  definitions: ModelDefinition[];
}

export function defineForModel<T extends AnyTool>(source: ToolCaller<T>, options: DefinitionOptions<T>): DefinedTools {
  if (typeof source?.definitions !== "function") {
    throw new TypeError(
      'Expected a toolset or a run. Wrap generated tools in createToolset() from "toolmint/runtime".',
    );
  }
  const caller = withDialect(source, options) as unknown as DialectCaller;
  const { deferLoading = false } = options;
  const definitions = caller.definitions().map((definition) => ({
    ...definition,
    deferred: typeof deferLoading === "boolean" ? deferLoading : deferLoading.includes(definition.name),
  }));
  return { caller, definitions };
}

/** Such a call changes nothing, at the API or in a run, so it may be repeated or made beside others. */
export const isPlainRead = ({ effect, needsRun, approval }: AnyTool) =>
  effect === "read" && !needsRun && approval === "never";
