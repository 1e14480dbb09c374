// Toolsets and runs, as hosts see them.

import { Call, quietly } from "./call.js";
import { Grant } from "./guards/grant.js";
import { foreseeApproval, wouldAsk } from "./guards/guards.js";
import { APPROVING, type Approving } from "./guards/one-time-keys.js";
import { RunState } from "./guards/run.js";
import { canAsk, type Proposal } from "./guards/table.js";
import { createTransport } from "./http/client.js";
import type { Transport } from "./http/transport.js";
import { callTool } from "./pipeline/call-tool.js";
import { coreOf } from "./pipeline/core.js";
import { Recorder } from "./pipeline/recorder.js";
import { type CallScope, coreNeedsRun, createScope, isAllowed, readsOf, type ToolCore } from "./pipeline/scope.js";
import { loadedApis } from "./pipeline/tool.js";
import type {
  AnyTool,
  CallerOptions,
  CallOptions,
  Run,
  RunOptions,
  ToolCaller,
  Toolset,
  ToolsetOptions,
} from "./types.js";

/** No tool has a longer name, and records keep what the model sent. */
const LONGEST_NAME = 128;

const CALLER_OPTIONS = { caller: 0, context: 0, allow: 0, constraints: 0 } satisfies Record<keyof CallerOptions, 0>;
const RUN_OPTIONS = { ...CALLER_OPTIONS, id: 0, restore: 0, userText: 0 } satisfies Record<keyof RunOptions, 0>;
const TOOLSET_OPTIONS = {
  apis: 0,
  approve: 0,
  beforeCall: 0,
  cacheStore: 0,
  cacheStoreTimeoutMs: 0,
  fetch: 0,
  onAudit: 0,
  onError: 0,
  onEvent: 0,
  onFailure: 0,
  onRecord: 0,
  onWire: 0,
  runStore: 0,
  runStoreTimeoutMs: 0,
  tracing: 0,
} satisfies Record<keyof ToolsetOptions, 0>;

/** In JavaScript, a misspelt `allow` or `beforeCall` would leave every tool open. */
function refuseUnknown(options: object, known: object, method: string): void {
  const unknown = Object.keys(options).find((key) => !Object.hasOwn(known, key));
  if (unknown) throw new TypeError(`${method} has no option ${unknown}. It takes ${Object.keys(known).join(", ")}.`);
}

export function createToolset<T extends AnyTool>(
  tools: readonly T[],
  options: ToolsetOptions<NoInfer<NonNullable<T["apis"]>[number]>> = {},
): Toolset<T> {
  return toolsetOver(createTransport(options), tools, options);
}

export function toolsetOver<T extends AnyTool>(
  transport: Transport,
  tools: readonly T[],
  options: ToolsetOptions,
): Toolset<T> {
  const cores = new Map<string, ToolCore>();
  for (const tool of tools) {
    const core = coreOf(tool);
    if (cores.has(tool.name)) throw new Error(`Two tools are named ${tool.name}. Rename one of them.`);
    cores.set(tool.name, core);
  }
  const scope = { ...createScope(transport, cores, options), recorder: options.onRecord && new Recorder() };
  checkOptions(scope);
  const visible = Object.freeze(tools.filter(({ name }) => scope.visible.has(name)));
  return {
    ...toolCaller(scope, visible),
    startRun: (runOptions = {}) => startRun(scope, visible, runOptions),
    forCaller(given: CallerOptions) {
      refuseUnknown(given, CALLER_OPTIONS, "forCaller");
      const grant = new Grant(scope.tools, given, "forCaller");
      return { ...toolCaller({ ...scope, grant }, visible), caller: grant.caller };
    },
    async close() {
      await scope.activity.close();
      await transport.close();
    },
  };
}

function checkOptions({ options, tools }: CallScope): void {
  refuseUnknown(options, TOOLSET_OPTIONS, "createToolset");
  if (![undefined, "return", "warn", "throw"].includes(options.onFailure)) {
    throw new TypeError('onFailure must be "return", "warn" or "throw".');
  }
  // The API that was meant would be called with the whitelist's own credentials.
  const cores = [...tools.values()];
  const callsAny = cores.some(({ descriptor, steps }) => !steps && !("request" in descriptor));
  const apis = new Set([...cores.map(({ descriptor }) => descriptor.api), ...(callsAny ? loadedApis : [])]);
  const unknown = Object.keys(options.apis ?? {}).find((name) => !apis.has(name));
  if (unknown === undefined) return;
  const known = [...apis].filter(Boolean).join(", ") || "none";
  throw new TypeError(`apis names ${unknown}, which is not an API of these tools. They have ${known}.`);
}

function startRun<T extends AnyTool>(scope: CallScope, tools: readonly T[], options: RunOptions): Run<T> {
  refuseUnknown(options, RUN_OPTIONS, "startRun");
  const grant = new Grant(scope.tools, options, "startRun");
  const report = (error: unknown) => quietly(() => scope.options.onError?.(error, { tool: "" }));
  const run = new RunState(scope.runs, options, report);
  const inRun = { ...scope, grant, run };
  const { recorder } = scope;
  if (options.restore) recorder?.restored(inRun, report, options.restore);
  if (recorder) for (const text of [options.userText ?? []].flat()) recorder.userText(inRun, report, text);
  const handle: Run<T> = {
    ...toolCaller(inRun, tools),
    id: options.id,
    get calls() {
      return run.calls;
    },
    addUserText(text) {
      const saving = run.addUserText([text]);
      recorder?.userText(inRun, report, text);
      return saving;
    },
    snapshot: () => run.snapshot(),
    checkUsed: (names, mode = "all") => run.checkUsed(names, mode),
  };
  run.handle = handle;
  return handle;
}

/** What a toolset and a run have in common. */
function toolCaller<T extends AnyTool>(scope: CallScope, visible: readonly T[]): ToolCaller<T> {
  const { grant, run } = scope;
  const tools = grant?.isNarrow ? visible.filter(({ name }) => grant.allows(name)) : visible;
  const call = (name: unknown, args: unknown, options?: CallOptions) => {
    const text = typeof name === "string" ? name.slice(0, LONGEST_NAME) : "";
    return callTool(scope, text, scope.visible.get(text), args, options);
  };
  /** Absent if the call could not ask. It throws if the arguments are not valid. */
  const propose = (name: string, args: unknown, options: CallOptions | undefined): Proposal | undefined => {
    const core = scope.visible.get(name);
    if (!core || !canAsk(core.descriptor) || !isAllowed(scope, name) || (!run && coreNeedsRun(core))) return undefined;
    const context = grant?.context ?? options?.context ?? {};
    return { tool: core.descriptor, valid: core.validate(args), context, grant, run, openReads: readsOf(core, scope) };
  };
  const { oneTimeKeys: keys, ttlMs: runTtlMs, store } = scope.runs;
  const approving: Approving = { keys, grant, runTtlMs, hasRunStore: store !== undefined };
  return {
    ...{ [APPROVING]: approving },
    tools,
    definitions: () => tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    call: call as ToolCaller<T>["call"],
    needsApproval(name, args, options) {
      try {
        const proposal = propose(name, args, options);
        return proposal !== undefined && wouldAsk(proposal);
      } catch {
        return false;
      }
    },
    async pendingApproval(name, args, options) {
      try {
        const proposal = propose(name, args, options);
        // A read that would itself need approval fails, since nobody may be asked here.
        const asCall = () => new Call(name, scope.visible.get(name), { ...options, approve: () => false }, scope);
        return proposal && (await foreseeApproval(proposal, asCall));
      } catch {
        return undefined;
      }
    },
  };
}
