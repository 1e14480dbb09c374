// The review that the page carries, and what every view asks of it.

import { groupBy } from "../../runtime/maps.js";
import type { Change } from "../diff/rules.js";
import { $, anchor, type Content } from "./elements.js";
import type { AgentData, PageData, PageFinding, PageTool } from "./types.js";

export const { agents, fleetSummary, rules, fields, sources }: PageData = JSON.parse($("#data").textContent ?? "");
export const isFleet = fleetSummary !== undefined;

function byTool<Item extends { tool: string | null }>(items: Item[]) {
  const groups = groupBy(items, ({ tool }) => tool);
  return ({ name }: PageTool) => groups.get(name) ?? [];
}

// These are of the open agent, which is the one that views draw.
export let agent: AgentData;
export let tools: Map<string, PageTool>;
export let changes: Change[];
export let allFindings: PageFinding[];
export let findingsOf: (tool: PageTool) => PageFinding[];
export let waivedOf: typeof findingsOf;
export let changesOf: (tool: PageTool) => Change[];

export function openAgent(next: AgentData) {
  agent = next;
  tools = new Map(agent.tools.map((tool) => [tool.name, tool]));
  changes = agent.diff?.changes ?? [];
  allFindings = [...agent.findings, ...agent.waived];
  [findingsOf, waivedOf, changesOf] = [byTool(agent.findings), byTool(agent.waived), byTool(changes)];
}

export const hrefOf = ({ whitelist }: AgentData, view: string) =>
  isFleet ? `agent/${encodeURIComponent(whitelist)}/${view}` : view;

/** To a view of the open agent. */
export const link = (view: string, ...content: Content[]) => anchor(hrefOf(agent, view), content);

export const isWider = ({ direction }: Change) => direction === "wider";

/** It names no line, so a link outlasts edits of the whitelist. */
export function findingRoute({ rule, tool, subject }: PageFinding): string {
  const query = String(new URLSearchParams({ ...(tool && { tool }), ...(subject && { subject }) }));
  return `finding/${rule}${query && `?${query}`}`;
}
