// The sections and the searchable list of tools.
import { changesData, changesDataUnapproved, isDestructive } from "../facts.js";
import { agent, agents, changes, changesOf, findingsOf, isFleet, isWider, link, routeOf, tools } from "./data.js";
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
import { type Filters, keepValues, wordsIn } from "./lists.js";
import { effectTags, kindTags } from "./rows.js";
import { reasonFor } from "./search.js";
import type { AgentData, PageTool } from "./types.js";
import { recall, remember } from "./view-state.js";

const UNAPPROVED = "Change data, no approval";

const TOOL_FILTERS: Filters<PageTool> = {
  "All tools": () => true,
  Reads: (tool) => !changesData(tool),
  "Change data": changesData,
  Destructive: isDestructive,
  [UNAPPROVED]: changesDataUnapproved,
  "With findings": (tool) => findingsOf(tool).length > 0,
  ...(agents.some(({ diff }) => diff) && {
    Wider: (tool) => changesOf(tool).some(isWider),
    Changed: (tool) => changesOf(tool).length > 0,
  }),
};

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
  return { tool, anchor: entry };
}

let entries: ReturnType<typeof toolEntry>[] = [];
let listed: HTMLElement[] = [];

function filterTools() {
  const [words, passes] = [wordsIn(search.value), TOOL_FILTERS[filterMenu.value]];
  listed = entries.flatMap(({ tool, anchor }) => {
    if ((apiMenu.value && ![tool, ...(tool.steps ?? [])].some(({ api }) => api === apiMenu.value)) || !passes?.(tool))
      return [];
    const reasons = new Set(words.flatMap((word) => reasonFor(tool, word, tools) ?? ""));
    if (reasons.has("")) return [];
    if (filterMenu.value === UNAPPROVED && tool.approval !== "never") reasons.add(`needs approval ${tool.approval}`);
    anchor.querySelector(".why")?.remove();
    if (reasons.size > 0) anchor.append(el("small.why", joined([...reasons].map(sentence), "; ")));
    return anchor;
  });
  // The list is one stop for Tab. The arrow keys move inside it.
  for (const anchor of listed) anchor.tabIndex = anchor === listed[0] ? 0 : -1;
  $("#tools").replaceChildren(...listed);
  $("#count").textContent = `${number(listed.length)} of ${counted(entries.length, "tool")}`;
}

/** Marks the open view's link. The search and the filters become what its history entry had, or else stay. */
export function updateSideBar(route: string) {
  for (const anchor of [...$("#sections").children, ...entries.map((entry) => entry.anchor)]) {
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
  if (key === "/" && !target.matches("input")) next = drawnFor ? search : $("main input");
  else if (key === "ArrowDown" && (target === search || at !== -1)) next = listed[at + 1];
  else if (key === "ArrowUp" && at !== -1) next = listed[at - 1] ?? search;
  else if ((key === "Home" || key === "End") && at !== -1) next = listed.at(key === "Home" ? 0 : -1);
  else if (key === "Enter" && target === search) listed[0]?.click();
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function agentSections(): Content {
  const section = (view: string, label: string, badge?: Content) => link(view, el("span.name", label), badge);
  const widenings = changes.filter(isWider).length;
  const [gravest] = agent.findings;
  return [
    section("overview", isFleet ? agent.whitelist : "Overview"),
    agent.diff && section("changes", "Changes", widenings > 0 && tag("wider", `${number(widenings)} wider`)),
    section("findings", "Findings", gravest && tag(gravest.severity, number(agent.findings.length))),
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
  const toAgent = (each: AgentData) => anchorTo(routeOf(each, "overview"), el("span.name", breakable(each.whitelist)));
  const sections = [
    isFleet && anchorTo("", el("span.name", "All agents")),
    open ? agentSections() : agents.map(toAgent),
  ];
  $("#sections").replaceChildren(...nodes(sections));
  $("aside").classList.toggle("no-tools", !open);
  const apis = open?.apis ?? [];
  apiMenu.replaceChildren(apiMenu.options[0] as Node, ...apis.map(({ name }) => el("option", name)));
  apiMenu.hidden = apis.length < 2;
  entries = open?.tools.map(toolEntry) ?? [];
  filterTools();
}

export function listenToSideBar() {
  filterMenu.append(...Object.keys(TOOL_FILTERS).map((label) => el("option", label)));
  keepValues(controls, filterTools);
  document.addEventListener("keydown", onKey);
}
