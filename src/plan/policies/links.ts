// What one tool's entry says about other tools: requires, from and fallback.
import { didYouMean } from "../../diagnostics/suggest.js";
import { formatPath } from "../paths.js";
import { type Keys, listNames } from "../reporter.js";
import type { DraftTool } from "../tool.js";
import type { SharedSchemas, ToolPlan } from "../types.js";
import { nonEmpty } from "../values/alternatives.js";
import { findScalar } from "./scalar-path.js";

/** Every tool that the whitelist names. One that could not be planned has no plan, and has been reported. */
export type KnownTools = ReadonlyMap<string, ToolPlan | undefined>;

export function linkTool({ plan, from, report }: DraftTool, tools: KnownTools, shared: SharedSchemas): void {
  const find = (name: string, keys: Keys) => {
    if (!tools.has(name)) report.error(keys, `The whitelist has no tool ${name}.`, didYouMean(name, tools.keys()));
    return tools.get(name);
  };

  for (const [index, name] of (plan.reach.requires ?? []).entries()) {
    const required = new Set([find(name, ["requires", index])]);
    for (const tool of required) for (const next of tool?.reach.requires ?? []) required.add(tools.get(next));
    if (required.has(plan))
      report.error(["requires", index], `${plan.name} would have to succeed before it could be called.`);
  }

  const sources = from.flatMap(({ arg, source, keys }) => {
    if (typeof source !== "string") return report.error(keys, "from needs a tool and an output path.") ?? [];
    const [, name = source, path] = /^([^.]+)\.(.+)$/s.exec(source) ?? [];
    const tool = find(name, keys);
    if (path === undefined)
      return report.error(keys, `from needs a tool and an output path, such as ${name}.id.`) ?? [];
    if (!findScalar(formatPath(arg), plan.reach.input, "this tool's arguments", shared, keys, report)) return [];
    const found = tool && findScalar(path, tool.reach.data, `the outputs of ${name}`, shared, keys, report);
    return found ? [{ arg, tool: name, path: found.path }] : [];
  });
  if (nonEmpty(sources)) plan.reach.from = sources;

  const fallback = plan.reach.fallback === undefined ? undefined : find(plan.reach.fallback, ["fallback"]);
  if (!fallback) return;
  const argumentsOf = ({ reach }: ToolPlan) => Object.keys(reach.input.properties ?? {});
  const unknown = argumentsOf(plan).filter((name) => !argumentsOf(fallback).includes(name));
  const missing = (fallback.reach.input.required ?? []).filter((name) => !argumentsOf(plan).includes(name));
  const fail = (message: string, hint?: string) => report.error(["fallback"], message, hint);
  if (fallback === plan) fail("A tool cannot be its own fallback.");
  else if (plan.reach.effect !== "read" || fallback.reach.effect !== "read")
    fail("A tool and its fallback must both be reads.");
  else if (unknown.length + missing.length > 0) {
    fail(
      `${fallback.name} is called with the same arguments, but the two tools differ in ${listNames([...unknown, ...missing])}.`,
      "Make the names agree with as.",
    );
  }
}
