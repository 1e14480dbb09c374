// Stubs in place of the network. Everything before and after it is the real pipeline.

import type { Call } from "../runtime/call.js";
import type { Credential, OperationDescriptor, Source } from "../runtime/descriptor.js";
import { misconfigured } from "../runtime/failure.js";
import type { Fault, HttpRequest, HttpResponse } from "../runtime/http/transport.js";
import { writeJson } from "../runtime/json.js";
import { operationOf, operationTool } from "../runtime/operation/tool.js";
import { coreOf } from "../runtime/pipeline/core.js";
import type { ToolCore } from "../runtime/pipeline/scope.js";
import { toolOf } from "../runtime/pipeline/tool.js";
import { toolsetOver } from "../runtime/toolset.js";
import type { AnyTool, ArgsOf, Context, DataOf, ToolFailure, Toolset, ToolsetOptions } from "../runtime/types.js";
import { workflowOf, workflowTool } from "../runtime/workflow.js";

export interface StubbedRequest {
  tool: string;
  input: unknown;
  context: Context;
  method: string;
  /** With its query. */
  path: string;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
}

class Reply {
  readonly #outcome: HttpResponse | Fault;

  constructor(outcome: HttpResponse | Fault) {
    this.#outcome = outcome;
  }

  static outcomeOf(answer: unknown): HttpResponse | Fault {
    return (answer instanceof Reply ? answer : reply(200, answer)).#outcome;
  }
}

export type { Reply };

/** A response with any status. Bytes are sent as they are, as is a string under a `content-type`; the rest is JSON. */
export function reply(status: number, body?: unknown, headers: Record<string, string> = {}): Reply {
  const given = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  if (body instanceof Uint8Array) {
    return new Reply({ status, headers: { "content-type": "application/octet-stream", ...given }, body });
  }
  const text = typeof body === "string" && given["content-type"] ? body : (writeJson(body) ?? "");
  return new Reply({
    status,
    headers: { "content-type": "application/json", ...given },
    body: new TextEncoder().encode(text),
  });
}

/** The connection is lost after the request was sent. */
export function connectionLost(): Reply {
  return new Reply({ fault: new Error("A stub dropped the connection."), sent: true });
}

const EXAMPLE = Symbol("example");

/** A stub that answers with the spec's example, or one made from its schema. */
export const specExample = (): typeof EXAMPLE => EXAMPLE;

type Known<Data> = unknown extends Data ? object | string | number | boolean | null : Data;
type Answer<T extends AnyTool> = Known<Required<T>["~answer"]> | Reply | typeof EXAMPLE;
type Outcome<T extends AnyTool> = Known<DataOf<T>> | ToolFailure;

/** The API's answer before any shaping, or a function that gives it for each request. For a workflow, its hook's. */
export type Stub<T extends AnyTool> = T extends { uses: object }
  ? Outcome<T> | ((input: ArgsOf<T>, call: { context: Context }) => Outcome<T> | Promise<Outcome<T>>)
  : Answer<T> | ((input: ArgsOf<T>, request: StubbedRequest) => Answer<T> | Promise<Answer<T>>);

type UsedBy<T> = T extends { uses: infer Uses } ? Uses[keyof Uses] : never;
type ReadBy<T> = "~reads" extends keyof T ? NonNullable<T["~reads"]> : never;
type WithSteps<T> = T extends AnyTool ? T | WithSteps<UsedBy<T> | ReadBy<T>> : never;

export type Stubs<T extends AnyTool> = { [Tool in WithSteps<T> as Tool["name"]]?: Stub<Tool> };

export interface TestToolset<T extends AnyTool> extends Toolset<T> {
  /** What would have been sent, retries and pages included. */
  readonly requests: readonly StubbedRequest[];
}

/** A toolset with no network. A call to a generated tool that has no stub is `misconfigured`. */
export function createTestToolset<T extends AnyTool>(
  tools: readonly T[],
  stubs: NoInfer<Stubs<T>> = {},
  options: ToolsetOptions = {},
): TestToolset<T> {
  const requests: StubbedRequest[] = [];
  const stubsByTool = new Map<string, unknown>(Object.entries(stubs));
  const copies = new Map<ToolCore, AnyTool>();
  const operations = new Map<string, OperationDescriptor | undefined>();

  function offline(tool: AnyTool): AnyTool {
    const copy = copies.get(coreOf(tool)) ?? offlineCopy(tool);
    copies.set(coreOf(tool), copy).set(coreOf(copy), copy);
    return copy;
  }

  const offlineAll = (named: Record<string, AnyTool> | undefined) =>
    named && Object.fromEntries(Object.entries(named).map(([name, tool]) => [name, offline(tool)]));

  const standIn = (core: ToolCore) => coreOf(copies.get(core) ?? offline(toolOf(core)));

  /** The tools that its code imports are called as their copies. */
  function withStandIns(tool: AnyTool): AnyTool {
    const core = coreOf(tool);
    const prepare: ToolCore["prepare"] = (call, valid, scope) => core.prepare(call, valid, { ...scope, standIn });
    return { ...tool, ...toolOf({ ...core, steps: core.steps?.map(standIn), prepare }) };
  }

  function offlineCopy(tool: AnyTool): AnyTool {
    const [operation, workflow] = [operationOf(tool), workflowOf(tool)];
    if (operation || workflow) operations.set(tool.name, operation);
    const stub = stubsByTool.get(tool.name);
    const reads = offlineAll((operation ?? workflow)?.reads as Record<string, AnyTool> | undefined);
    if (operation) {
      const isData = typeof stub !== "function" && !(stub instanceof Reply);
      return operationTool({ ...withoutEnvironment(isData ? onOnePage(operation) : operation), reads });
    }
    if (!workflow) return withStandIns(tool);
    const uses = offlineAll(workflow.uses) ?? {};
    const load = async () => (typeof stub === "function" ? (stub as () => unknown) : () => stub);
    return withStandIns(workflowTool({ ...workflow, uses, reads, ...(stubsByTool.has(tool.name) && { load }) }));
  }

  const offlineTools = tools.map(offline) as T[];
  for (const name of stubsByTool.keys()) {
    if (!operations.has(name)) throw new Error(`There is a stub for ${name}, which is not a generated tool here.`);
  }

  async function send({ method, path, headers, body }: HttpRequest, call: Call): Promise<HttpResponse | Fault> {
    const { name: tool, input, context, deadline } = call;
    if (deadline.reason) return { fault: deadline.reason, sent: false };
    const request = { tool, input, context, method, path, headers, body };
    requests.push(request);
    if (!stubsByTool.has(tool)) throw misconfigured(`the test has no stub for ${tool}`);
    const stub = stubsByTool.get(tool);
    try {
      const answer = await deadline.race(typeof stub === "function" ? stub(input, request) : stub);
      return Reply.outcomeOf(answer === EXAMPLE ? operations.get(tool)?.example : answer);
    } catch (fault) {
      return { fault, sent: true };
    }
  }

  return { ...toolsetOver({ send, close: async () => {} }, offlineTools, options), requests };
}

/** Plain data is the whole list. However the API pages, this copy waits for a cursor in a header that no data has. */
function onOnePage(tool: OperationDescriptor): OperationDescriptor {
  if (!tool.paginate) return tool;
  const { params, max } = tool.paginate;
  const listing = { ...tool.listing, total: undefined, next: undefined, more: undefined };
  return { ...tool, listing, paginate: { style: "cursor", params, max, next: { header: "no-next-page" } } };
}

/** A test needs no real address or credential. What comes from its context is still required. */
function withoutEnvironment(tool: OperationDescriptor): OperationDescriptor {
  const filled = <S extends Source>(source: S) =>
    "env" in source ? { ...source, value: source.default ?? `test-value-of-${source.env}` } : source;
  const offline = (credential: Credential): Credential => {
    if (credential.type === "oauth")
      return { scheme: credential.scheme, type: "bearer", token: { value: "test-token" } };
    if (credential.type === "bearer") return { ...credential, token: filled(credential.token) };
    if (credential.type === "apiKey") return { ...credential, key: filled(credential.key) };
    return { ...credential, username: filled(credential.username), password: filled(credential.password) };
  };
  return {
    ...tool,
    baseUrl: tool.baseUrl && !("env" in tool.baseUrl) ? tool.baseUrl : { value: "http://api.invalid" },
    auth: tool.auth?.map(offline),
    headers:
      tool.headers && Object.fromEntries(Object.entries(tool.headers).map(([name, source]) => [name, filled(source)])),
  };
}
