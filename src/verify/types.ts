// What `verify` works on, and what it finds.
import type { Sample } from "../adapters/probe.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { ToolPlan } from "../plan/types.js";
import type { Widening } from "../review/spec-widening.js";
import type { OperationDescriptor } from "../runtime/descriptor.js";
import type { SpecNode } from "../spec/node.js";
import type { Operation } from "../spec/types.js";

/** A tool that reads, as it was generated and as the spec has it. */
export interface Read {
  tool: OperationDescriptor;
  plan: ToolPlan;
  operation: Operation;
  /** The operation's place in the spec. */
  node: SpecNode;
}

export interface Attempt extends Omit<Sample, "bodies"> {
  args: Record<string, unknown>;
  /** Nothing has shown that these arguments name a record that exists, or one that the caller may see. */
  isGuess: boolean;
  bodies: { value: unknown; isStream: boolean }[];
}

/** Where the API differs from its spec. It holds names and types, and no value. */
export interface Difference {
  api: string;
  kind: "credentials" | "answer" | "shape" | "missing" | "type" | "paging" | "null";
  /** The API, an operation, or a field as the spec names it. */
  subject: string;
  message: string;
  hint?: string;
  /** For a missing field, the key that it may have become. */
  suggestion?: string;
  /** Every tool that met it. */
  tools: string[];
  /** Whether `overlay` writes a correction for it. */
  correctable: boolean;
}

export interface UntriedRead {
  tool: string;
  reason: string;
}

export interface VerifyResult {
  /** No difference was found, and no diagnostic is an error. */
  ok: boolean;
  diagnostics: Diagnostic[];
  /** Its absolute path, if it was found. */
  whitelist?: string;
  /** The reads that the API has answered. */
  answered: string[];
  differences: Difference[];
  untried: UntriedRead[];
  /** The reads whose answers had no rows, so that no field was checked. */
  empty: string[];
  /** The optional fields that none of a read's answers had. */
  unseen: { tool: string; fields: string[] }[];
  /** The files that were written. */
  overlays: { api: string; file: string }[];
  /** What `generate` will want `--accept` for, once the whitelist lists those files. */
  widenings: Widening[];
  /** What it will then have against entries that no longer fit. */
  unfit: Diagnostic[];
}
