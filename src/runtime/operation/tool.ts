// Generated tools.
import type { z } from "zod";
import { instanceId } from "../cache/cache.js";
import type { Call, Job } from "../call.js";
import type { OperationDescriptor, ToolTypes } from "../descriptor.js";
import { providerOf } from "../http/credentials.js";
import { globalDispatcher } from "../http/dispatchers.js";
import { createValidator } from "../input/validate.js";
import { coreOf } from "../pipeline/core.js";
import { readingCore } from "../pipeline/guard-reads.js";
import type { ToolCore } from "../pipeline/scope.js";
import { checkFormat, toolOf } from "../pipeline/tool.js";
import { readSource } from "../sources.js";
import { openWindow } from "../text/window.js";
import type { AnyTool, Tool } from "../types.js";
import { compileOperation, Exchange } from "./exchange.js";
import { merge, mergeReadOf } from "./merge.js";
import { onePage, paginate } from "./paging.js";

type AnswerOf<Types extends ToolTypes> = Types extends { answer: infer Answer } ? Answer : Types["data"];

/** Makes a tool from a generated descriptor. */
export function operationTool<Types extends ToolTypes>(
  descriptor: OperationDescriptor<Types>,
): Tool<Types["name"], Types["args"], Types["data"], Types["context"], Types["api"], AnswerOf<Types>> {
  checkFormat(descriptor);
  return toolOf(operationCore(descriptor as unknown as OperationDescriptor)) as never;
}

/** Undefined for a hand-written tool. */
export function operationOf(tool: AnyTool): OperationDescriptor | undefined {
  const { descriptor } = coreOf(tool);
  return "request" in descriptor ? (descriptor as OperationDescriptor) : undefined;
}

function compile(tool: OperationDescriptor) {
  const { method, inputs = [] } = tool.request;
  const inBody = inputs.flatMap((placement) => ("arg" in placement && placement.to[0] === "body" ? placement.arg : []));
  return {
    ...compileOperation(tool),
    mergeRead: tool.merge && compileOperation(mergeReadOf(tool, tool.merge)),
    validate: createValidator(tool.input() as z.ZodType, method === "PUT" || method === "PATCH" ? inBody : []),
  };
}

function operationCore(tool: OperationDescriptor): ToolCore {
  let known: ReturnType<typeof compile> | undefined;
  let variables: string[] | undefined;
  // On the first call, so that importing a tool costs nothing.
  const compiled = () => (known ??= compile(tool));
  return {
    descriptor: tool,
    ...readingCore(tool),
    rereadsContext: (toolset) => Boolean(tool.paginate || tool.merge || tool.reads || providerOf(toolset, tool)),
    validate: (args) => compiled().validate(args),
    prepare(call, valid, { http }): Job {
      const { mergeRead } = compiled();
      const exchange = new Exchange(call, compiled(), http, valid);
      const firstRead = mergeRead?.build(valid.wireInput, call.context);
      const skip = tool.window && Number(valid.input.skip ?? 0);
      return {
        baseUrl: tool.ownServer ? undefined : () => baseUrlOf(call, tool),
        secrets: () => exchange.secrets,
        async identity() {
          const access = await exchange.access();
          // A dispatcher or a fetch may add a client certificate or a signature, and so another caller.
          const isNameless = access.credential === "[]" && access.origin.startsWith("https:");
          const dispatcher = call.toolset.apis?.[tool.api]?.dispatcher ?? (isNameless ? globalDispatcher() : undefined);
          const sender = [dispatcher, call.toolset.fetch].map((each) => each && instanceId(each));
          return JSON.stringify([access, exchange.built, exchange.filters, skip, sender]);
        },
        async perform() {
          if (mergeRead && firstRead) return exchange.answerOf(await merge(exchange, mergeRead, firstRead));
          const answer = tool.paginate
            ? await paginate(exchange, tool.paginate)
            : onePage(exchange, await exchange.send());
          return skip === undefined ? answer : openWindow(tool, answer, skip);
        },
      };
    },
    render: (answer, input, notices) => compiled().render(answer, input, notices),
    variables: () => (variables ??= variablesIn({ ...tool, reads: undefined })),
    secretsOf(call, { http }) {
      try {
        return http.credentials.configured(call, tool).secrets;
      } catch {
        return undefined;
      }
    },
  };
}

/** The `env` of every source, wherever it stands. */
function variablesIn(part: unknown): string[] {
  if (typeof part !== "object" || part === null) return [];
  return "env" in part && typeof part.env === "string" ? [part.env] : Object.values(part).flatMap(variablesIn);
}

function baseUrlOf({ toolset, context }: Call, { api, baseUrl = { value: "" } }: OperationDescriptor): string {
  return String(toolset.apis?.[api]?.baseUrl ?? readSource(baseUrl, context, "the base URL")).replace(/\/+$/, "");
}
