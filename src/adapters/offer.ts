// What every framework and provider adapter starts from.
import type { AnyTool, ToolCaller } from "../runtime/types.js";
import type { AttachmentOptions } from "./attachment.js";
import {
  type DialectCaller,
  type DialectDefinition,
  type DialectName,
  type DialectOptions,
  withDialect,
} from "./dialects/index.js";

export interface OfferOptions<T extends AnyTool = AnyTool, Dialect extends DialectName = DialectName>
  extends DialectOptions<Dialect>,
    AttachmentOptions {
  /** Tools that the provider shows to the model only once its tool search finds them: all, or those named. */
  deferLoading?: boolean | readonly T["name"][] | undefined;
}

export interface OfferedTool extends DialectDefinition {
  deferred: boolean;
}

export interface Offer {
  caller: DialectCaller;
  offered: OfferedTool[];
}

export function offer<T extends AnyTool>(source: ToolCaller<T>, options: OfferOptions<T>): Offer {
  if (typeof source?.definitions !== "function") {
    throw new TypeError(
      'Expected a toolset or a run. Wrap generated tools in createToolset() from "toolmint/runtime".',
    );
  }
  const caller = withDialect(source, options) as unknown as DialectCaller;
  const { deferLoading = false } = options;
  const offered = caller.definitions().map((definition) => ({
    ...definition,
    deferred: typeof deferLoading === "boolean" ? deferLoading : deferLoading.includes(definition.name),
  }));
  return { caller, offered };
}
