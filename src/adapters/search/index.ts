import { type InputJsonSchema, strongestEffect } from "../../runtime/descriptor.js";
import { CallFailure, failedResult } from "../../runtime/failure.js";
import { parseJsonText } from "../../runtime/input/arguments.js";
import { isObject, type JsonObject } from "../../runtime/json.js";
import type { AnyTool, CallOptions, ToolCaller, ToolDefinition, ToolResult } from "../../runtime/types.js";
import { type InnerCall, passedOn } from "../wrapped-caller.js";

export interface SearchOptions {
  /** Tools that stay in the model's list, for those it needs in most turns. */
  keep?: readonly string[] | undefined;
  /** How many definitions one search returns. Default: 5. */
  limit?: number | undefined;
  /** What the tools are about, such as "the CRM and billing", so that the model knows when to search. */
  about?: string | undefined;
}

const SEARCH = "search_tools";
const CALL = "call_tool";
const LONGEST_QUERY = 200;

const SEARCH_SCHEMA: InputJsonSchema = {
  type: "object",
  properties: {
    query: { type: "string", minLength: 1, maxLength: LONGEST_QUERY, description: "A few keywords, or a tool's name." },
  },
  required: ["query"],
  additionalProperties: false,
};
const CALL_SCHEMA: InputJsonSchema = {
  type: "object",
  properties: {
    name: { type: "string", description: `A name that ${SEARCH} returned.` },
    arguments: { type: "object", additionalProperties: true, description: "As that tool's inputSchema describes." },
  },
  required: ["name"],
  additionalProperties: false,
};

/**
 * Shows the model `search_tools` and `call_tool` in place of every definition. Each call still goes through
 * `caller`, with its validation, guards and approval, and a search finds only what `caller` can call.
 */
export function withSearch(caller: ToolCaller, { keep = [], limit = 5, about }: SearchOptions = {}): ToolCaller {
  if (!Number.isInteger(limit) || limit < 1) throw new RangeError(`limit must be a whole number from 1, not ${limit}.`);
  const clash = keep.find((name) => name === SEARCH || name === CALL);
  if (clash) throw new Error(`${clash} cannot be kept, since the search mode has a tool of that name.`);
  const all = caller.tools;

  async function call(name: string, args?: unknown, options?: CallOptions): Promise<ToolResult> {
    if (name === SEARCH) return search(all, args, limit);
    const inner = innerCall(name, args);
    if (inner) return caller.call(inner.name, inner.args, options);
    return invalid(
      `${CALL} takes "name", a tool's name, and "arguments", an object that holds all of that tool's arguments.`,
    );
  }

  const tool = (definition: ToolDefinition, traits: Pick<AnyTool, "effect" | "approval" | "needsRun">): AnyTool => ({
    ...definition,
    ...traits,
    call: (args, options) => call(definition.name, args, options),
  });
  const tools = [
    tool(
      {
        name: SEARCH,
        description: `Find tools${about ? ` for ${about}` : ""} by keyword, among ${all.length}. Returns their names and arguments, for ${CALL}.`,
        inputSchema: SEARCH_SCHEMA,
      },
      { effect: "read", approval: "never", needsRun: false },
    ),
    tool(
      { name: CALL, description: `Call a tool that ${SEARCH} has found.`, inputSchema: CALL_SCHEMA },
      {
        effect: strongestEffect(all.map(({ effect }) => effect)),
        approval: all.some(({ approval }) => approval !== "never") ? "conditional" : "never",
        needsRun: all.some(({ needsRun }) => needsRun),
      },
    ),
    ...all.filter(({ name }) => keep.includes(name)),
  ];

  return {
    ...passedOn(caller, innerCall),
    tools,
    definitions: () => tools.map(definitionOf),
    call: call as ToolCaller["call"],
  };
}

async function search(tools: readonly AnyTool[], args: unknown, limit: number): Promise<ToolResult> {
  const started = performance.now();
  const query = read(args, SEARCH_SCHEMA)?.query;
  if (typeof query !== "string" || query.trim() === "" || query.length > LONGEST_QUERY) {
    return invalid(`${SEARCH} takes only "query", a string of 1 to ${LONGEST_QUERY} characters.`);
  }

  const { rankTools } = await import("./rank.js");
  const matches = rankTools(tools, query);
  const data = matches.slice(0, limit).map(definitionOf);
  const truncated = matches.length > limit;
  const heading = truncated ? `The best ${limit} of ${matches.length} matches` : "Every match";
  const text = data.length
    ? [`${heading}, to use with ${CALL}:`, ...data.map((definition) => JSON.stringify(definition))].join("\n")
    : "No tool matches. Try other words.";
  return { ok: true, data, text, status: 200, cached: false, truncated, durationMs: performance.now() - started };
}

const definitionOf = ({ name, description, inputSchema }: AnyTool) => ({ name, description, inputSchema });

/** The call that this one stands for. Its arguments pass through untouched: the runtime repairs and judges them. */
function innerCall(name: string, args: unknown): InnerCall | undefined {
  if (name !== CALL) return name === SEARCH ? undefined : { name, args };
  const input = read(args, CALL_SCHEMA);
  return typeof input?.name === "string" ? { name: input.name, args: input.arguments ?? {} } : undefined;
}

/** `args` is an object or its JSON text, with no key that the schema lacks. */
function read(args: unknown, { properties }: InputJsonSchema): JsonObject | undefined {
  try {
    const input = typeof args === "string" ? parseJsonText(args) : args;
    return isObject(input) && Object.keys(input).every((key) => Object.hasOwn(properties, key)) ? input : undefined;
  } catch {
    return undefined;
  }
}

const invalid = (message: string) => failedResult(new CallFailure("invalid_input", message), 0);
