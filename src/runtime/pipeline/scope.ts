// What the pipeline needs of a tool, and of the place where it is called.

import { Cache } from "../cache/cache.js";
import type { Call, Job, ValidInput } from "../call.js";
import type { ToolDescriptor } from "../descriptor.js";
import type { RunState } from "../guards/run.js";
import { HttpClient } from "../http/client.js";
import type { Transport } from "../http/transport.js";
import type { Secrets } from "../secrets.js";
import type { TextRenderer } from "../text/success.js";
import type { ToolsetOptions } from "../types.js";

/** A tool as the pipeline sees it, generated or hand-written. */
export interface ToolCore {
  readonly descriptor: ToolDescriptor;
  validate(args: unknown): ValidInput;
  prepare(call: Call, valid: ValidInput, scope: Scope): Job;
  render: TextRenderer;
  /** For a call that failed before it resolved its credentials. */
  secretsOf?(call: Call, scope: Scope): Secrets | undefined;
}

/** Where a call is made: in a toolset, and perhaps in a run and inside another call. */
export interface Scope {
  readonly options: ToolsetOptions;
  readonly tools: ReadonlyMap<string, ToolCore>;
  readonly http: HttpClient;
  readonly cache: Cache;
  readonly run?: RunState | undefined;
  readonly parent?: Call | undefined;
}

export function createScope(transport: Transport, tools: Map<string, ToolCore>, options: ToolsetOptions): Scope {
  const descriptors = [...tools.values()].map(({ descriptor }) => descriptor);
  return { options, tools, http: new HttpClient(transport, descriptors), cache: new Cache() };
}

/** A tool outside a run's `allow` looks like one that does not exist. Other tools may still call it. */
export function isAllowed({ run, parent }: Scope, name: string): boolean {
  return !run || parent !== undefined || run.allows(name);
}
