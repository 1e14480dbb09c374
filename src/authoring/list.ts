import { operationSummary } from "../plan/descriptions.js";
import type { OperationSummary } from "../plan/types.js";
import { type ListedOperation, summaryOf } from "../spec/listing.js";
import { loadWhitelist } from "../whitelist/load.js";
import { findOperation, type OpenApi, openApis, toolsByOperation } from "./apis.js";
import { offeredInputs, outputPaths } from "./offers.js";

const MOST_PATHS = 300;

export interface ListOptions {
  config?: string | undefined;
  api?: string | undefined;
  allowed?: boolean | undefined;
}

export interface FoundOperation extends OperationSummary {
  api: string;
  /** The tools that allow it. */
  tools: string[];
}

function describer(open: OpenApi): (listed: ListedOperation) => FoundOperation {
  const allowing = toolsByOperation(open);
  return (listed) => {
    const { summary, ...rest } = summaryOf(listed);
    return { api: open.name, ...rest, summary: summary?.trim().split("\n", 1)[0], tools: allowing.get(listed) ?? [] };
  };
}

/** The operations that have every word in their method, path, id, summary, tags or tools. */
export async function listOperations(words: string[], { config, api, allowed }: ListOptions) {
  const apis = await openApis(loadWhitelist(config), api);
  const all = apis.flatMap((open) => open.spec.operations().map(describer(open)));
  const wanted = words.join(" ").toLowerCase().split(/\s+/);
  const operations = all.filter(({ method, path, id, summary, tags, tools }) => {
    const text = [method, path, id, summary, ...tags, ...tools].join(" ").toLowerCase();
    return wanted.every((word) => text.includes(word)) && (!allowed || tools.length > 0);
  });
  return { operations, total: all.length };
}

export async function showOperation(selector: string, { config, api: only }: ListOptions) {
  const { api, listed } = findOperation(await openApis(loadWhitelist(config), only), selector);
  const operation = api.spec.read(listed);
  const paths = outputPaths(operation, api.settings, MOST_PATHS);
  const inputs = offeredInputs(api, listed).flatMap(({ isWorthNaming: _named, fields, ...input }) => [
    { ...input, depth: 0 },
    ...fields,
  ]);
  // Whole levels are left out, and never the first inside an input.
  const tooDeep = inputs.map(({ depth }) => depth).sort((a, b) => a - b)[MOST_PATHS] ?? Number.POSITIVE_INFINITY;
  const shown = inputs.filter(({ depth }) => depth <= 1 || depth < tooDeep);
  return {
    ...describer(api)(listed),
    summary: operationSummary(operation),
    inputs: shown.map(({ depth: _depth, ...input }) => input),
    moreInputs: shown.length < inputs.length,
    outputs: paths.map(({ rank: _rank, ...output }) => output),
    moreOutputs: paths.length >= MOST_PATHS,
  };
}
