// The review that the page carries, and what every view asks of it.
import type { Change } from "../diff/rules.js";
import { groupBy } from "../group-by.js";
import { $ } from "./elements.js";
import type { PageData, PageFinding, PageTool } from "./types.js";

export const { agent, rules, fields, shapes }: PageData = JSON.parse($("#data").textContent ?? "");

function byTool<Item extends { tool: string | null }>(items: Item[]) {
  const groups = groupBy(items, ({ tool }) => tool);
  return ({ name }: PageTool) => groups.get(name) ?? [];
}

export const tools = new Map(agent.tools.map((tool) => [tool.name, tool]));
export const changes = agent.diff?.changes ?? [];
export const allFindings = [...agent.findings, ...agent.waived];
export const findingsOf = byTool(agent.findings);
export const waivedOf = byTool(agent.waived);
export const changesOf = byTool(changes);
export const isWider = ({ direction }: Change) => direction === "wider";

/** It names no line, so a link outlasts edits of the whitelist. */
export function findingRoute({ rule, tool, subject }: PageFinding): string {
  const query = String(new URLSearchParams({ ...(tool && { tool }), ...(subject && { subject }) }));
  return `finding/${rule}${query && `?${query}`}`;
}
