// The sections and the searchable list of tools.
import { changesData } from "../facts.js";
import { agent, agents, changes, findingsOf, hrefOf, isFleet, isWider, link } from "./data.js";
import {
  $,
  anchor as anchorTo,
  breakable,
  type Content,
  counted,
  el,
  joined,
  nodes,
  number,
  sentence,
  tag,
} from "./elements.js";
import { keepValues } from "./lists.js";
import { rulesInForce } from "./policy-view.js";
import { effectTags, kindTags, uncheckedTag } from "./rows.js";
import { searchTools } from "./search.js";
import { filtered, TOOL_FILTERS } from "./tool-filters.js";
import type { AgentData, PageTool } from "./types.js";
import { recall, remember } from "./view-state.js";

const search = $<HTMLInputElement>("#search");
const apiMenu = $<HTMLSelectElement>("#api");
const filterMenu = $<HTMLSelectElement>("#filter");
const controls = [search, apiMenu, filterMenu];

function toolEntry(tool: PageTool) {
  const findings = findingsOf(tool);
  const badge = findings[0] && tag(findings[0].severity, number(findings.length));
  if (badge) badge.title = counted(findings.length, "finding");
  const entry = link(
    `tool/${tool.name}`,
    el("code.name", breakable(tool.name)),
    badge,
    kindTags(tool),
    changesData(tool) && effectTags(tool),
  );
  entry.className = "listed";
  return entry;
}

let entries = new Map<PageTool, HTMLElement>();
let listed: HTMLElement[] = [];

const isOfChosenApi = (tool: PageTool) =>
  !apiMenu.value || [tool, ...(tool.steps ?? [])].some(({ api }) => api === apiMenu.value);

function filterTools() {
  const matching = drawnFor ? filtered(searchTools(drawnFor, search.value), drawnFor, filterMenu.value) : [];
  const found = matching.filter(({ tool }) => isOfChosenApi(tool));
  listed = found.flatMap(({ tool, reasons }) => {
    const anchor = entries.get(tool);
    if (!anchor) return [];
    anchor.querySelector(".why")?.remove();
    if (reasons.length > 0) anchor.append(el("small.why", joined(reasons.map(sentence), "; ")));
    return anchor;
  });
  // The list is one stop for Tab. The arrow keys move inside it.
  for (const anchor of listed) anchor.tabIndex = anchor === listed[0] ? 0 : -1;
  $("#tools").replaceChildren(...listed);
  const open = found.filter(({ isOpen }) => isOpen).length;
  const doubt = open > 0 ? `, and ${number(open)} that may match` : "";
  $("#count").textContent = `${number(found.length - open)} of ${counted(entries.size, "tool")}${doubt}`;
}

/** Marks the open view's link. The search and the filters become what its history entry had, or else stay. */
export function updateSideBar(route: string) {
  for (const anchor of [...$("#sections").children, ...entries.values()]) {
    anchor.ariaCurrent = anchor.getAttribute("href") === `#${route}` ? "page" : null;
  }
  const outdated = controls.filter(({ id, value }) => recall(id, value) !== value);
  for (const control of outdated) control.value = recall(control.id, "");
  // A page that was made anew may lack the choice that was saved.
  for (const menu of [apiMenu, filterMenu]) menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  if (outdated.length > 0) filterTools();
  for (const { id, value } of controls) remember(id, value);
}

function onKey(event: KeyboardEvent) {
  const { key } = event;
  const target = event.target as HTMLElement;
  const at = listed.indexOf(target);
  let next: HTMLElement | undefined;
  if (key === "/" && !target.matches("input")) next = drawnFor && !drawnFor.unchecked ? search : $("main input");
  else if (key === "ArrowDown" && (target === search || at !== -1)) next = listed[at + 1];
  else if (key === "ArrowUp" && at !== -1) next = listed[at - 1] ?? search;
  else if ((key === "Home" || key === "End") && at !== -1) next = listed.at(key === "Home" ? 0 : -1);
  else if (key === "Enter" && target === search) listed[0]?.click();
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function agentSections(): Content {
  const section = (view: string, label: Content, badge?: Content) => link(view, el("span.name", label), badge);
  const widenings = changes.filter(isWider).length;
  const [gravest] = agent.findings;
  const overview = section("overview", isFleet ? breakable(agent.whitelist) : "Overview", uncheckedTag(agent));
  if (agent.unchecked) return overview;
  return [
    overview,
    agent.diff && section("changes", "Changes", widenings > 0 && tag("wider", `${number(widenings)} wider`)),
    section("findings", "Findings", gravest && tag(gravest.severity, number(agent.findings.length))),
    agent.policies.length > 0 &&
      section("policies", "Policies", el("small", counted(rulesInForce(agent).length, "rule"))),
    agent.apis.map(({ name, allowed, available }) =>
      section(`api/${name}`, `API: ${name}`, el("small", `${number(allowed)} / ${number(available)}`)),
    ),
  ];
}

/** Null until the first drawing. */
let drawnFor: AgentData | undefined | null = null;

/** For the open agent or, with none open, for them all. */
export function drawSideBar(open: AgentData | undefined) {
  if (open === drawnFor) return;
  drawnFor = open;
  const toAgent = (each: AgentData) =>
    anchorTo(hrefOf(each, "overview"), el("span.name", breakable(each.whitelist)), uncheckedTag(each));
  const sections = [
    isFleet && anchorTo("", el("span.name", "All agents")),
    open ? agentSections() : agents.map(toAgent),
  ];
  $("#sections").replaceChildren(...nodes(sections));
  $("aside").classList.toggle("no-tools", !open || open.unchecked === true);
  const apis = open?.apis ?? [];
  apiMenu.replaceChildren(apiMenu.options[0] as Node, ...apis.map(({ name }) => el("option", name)));
  apiMenu.hidden = apis.length < 2;
  entries = new Map(open?.tools.map((tool) => [tool, toolEntry(tool)]));
  filterTools();
}

export function listenToSideBar() {
  filterMenu.append(...Object.keys(TOOL_FILTERS).map((label) => el("option", label)));
  keepValues(controls, filterTools);
  document.addEventListener("keydown", onKey);
}
