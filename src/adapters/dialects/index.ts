// toolmint/dialects: the same tools, with definitions that a stricter provider accepts.

import type { InputJsonSchema } from "../../runtime/descriptor.js";
import type { AnyTool, CallOptions, ToolCaller, ToolDefinition, ToolResult } from "../../runtime/types.js";
import { type InnerCall, passedOn } from "../wrapped-caller.js";
import { BrokenJsonText, type Codec } from "./codecs.js";
import { DIALECTS, type DialectName } from "./rules.js";
import { fitAll, type Misfit } from "./translate.js";

export type { DialectName, Misfit };

export interface DialectOptions<Name extends DialectName = DialectName> {
  /** How schemas are written. Default: `portable`, which is not strict. */
  dialect?: Name | "portable" | undefined;
  /** For tools past the dialect's limits: throw a `DialectError` (the default), or leave them `portable`. */
  onMisfit?: "throw" | "portable" | undefined;
}

export interface DialectDefinition extends ToolDefinition {
  strict: boolean;
}

export interface DialectCaller<T extends AnyTool = AnyTool> extends ToolCaller<T> {
  definitions(): DialectDefinition[];
  readonly misfits: readonly Misfit[];
}

export class DialectError extends Error {
  override readonly name = "DialectError";
  readonly misfits: readonly Misfit[];

  constructor(dialect: string, misfits: readonly Misfit[]) {
    const lines = misfits.map(({ tool, reason }) => `  ${tool}: ${reason}`);
    const advice = 'Expose fewer tools or inputs, or pass onMisfit: "portable" to send these without the dialect.';
    super([`These tools do not fit ${dialect}:`, ...lines, advice].join("\n"));
    this.misfits = misfits;
  }
}

/** Definitions are translated, and arguments are translated back before the runtime validates them in full. */
export function withDialect<T extends AnyTool>(caller: ToolCaller<T>, options: DialectOptions = {}): DialectCaller<T> {
  const { dialect = "portable", onMisfit } = options;
  if (!Object.hasOwn(DIALECTS, dialect)) {
    throw new TypeError(`Unknown dialect "${dialect}". Use one of: ${Object.keys(DIALECTS).join(", ")}.`);
  }
  const rules = DIALECTS[dialect];
  const { codecs, misfits } = rules
    ? fitAll(caller.definitions(), rules)
    : { codecs: new Map<string, Codec>(), misfits: [] };
  if (misfits.length > 0 && onMisfit !== "portable") throw new DialectError(dialect, misfits);

  /** Arguments that cannot be restored become broken JSON as a whole, so the runtime refuses and records the call. */
  function read(name: string, args: unknown): InnerCall & { fault?: string } {
    const codec = codecs.get(name);
    try {
      return { name, args: codec ? codec.decode(args, "") : args };
    } catch (error) {
      const fault = error instanceof BrokenJsonText ? error.message : "The arguments are too large.";
      return { name, args: "{", fault };
    }
  }

  async function call(name: string, given: unknown, callOptions?: CallOptions): Promise<ToolResult> {
    const { args, fault } = read(name, given);
    const result = await caller.call(name, args, callOptions);
    if (!fault || result.ok || result.error.kind !== "invalid_input") return result;
    return {
      ...result,
      error: { ...result.error, message: fault },
      text: `Error: ${fault} Correct it and call again.`,
    };
  }

  return {
    ...passedOn(caller, read),
    tools: caller.tools,
    misfits,
    definitions: () =>
      caller.definitions().map((definition) => {
        const translated = codecs.get(definition.name)?.schema as InputJsonSchema | undefined;
        // A copy, because frameworks write into the schemas that they are given.
        const inputSchema = structuredClone(translated ?? definition.inputSchema);
        return { ...definition, inputSchema, strict: translated !== undefined && rules?.strict === true };
      }),
    call: call as ToolCaller<T>["call"],
  };
}
