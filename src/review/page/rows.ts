// What several views show of a tool, a finding or a change.

import { operationText } from "../../runtime/descriptor.js";
import type { Change } from "../diff/rules.js";
import { FACT_LISTS, type FactList, reachesDelete, whenApproved } from "../facts.js";
import { agent, findingRoute, hrefOf, link, rules, tools } from "./data.js";
import { anchor, breakable, type Content, code, el, foreign, joined, row, sentence, tag } from "./elements.js";
import type { AgentData, PageFinding, PageTool } from "./types.js";

export const toolLink = (name: string) => (tools.has(name) ? link(`tool/${name}`, code(name)) : code(name));

export const agentLink = (owner: AgentData, view = "overview") =>
  anchor(hrefOf(owner, view), el("b", foreign("span", breakable(owner.whitelist))));

export const uncheckedTag = ({ unchecked }: AgentData) => unchecked && tag("error", "not checked");

/** Who gives a tool its arguments and gets its result. */
export const userOf = ({ internal }: PageTool) => (internal ? "caller" : "model");

export function findingRow(finding: PageFinding, { namesTool = true } = {}) {
  const { severity, rule, tool, message, fix, line, file, reason } = finding;
  const title = link(findingRoute(finding), rules[rule].title);
  title.className = "title";
  return row(
    tag(reason ? "waived" : severity),
    el(
      "p",
      title,
      namesTool && tool && [" in ", toolLink(tool)],
      " ",
      el("small", `${rule} · line ${line}`, file && [" of ", foreign("span", file)]),
    ),
    el("p", sentence(message)),
    el("p.soft", reason ? ["Reason: ", foreign("span", reason)] : ["Fix: ", sentence(fix)]),
  );
}

export const changeRow = ({ direction, tool, message }: Change) =>
  row(tag(direction), el("p", tool === null ? "The whitelist" : toolLink(tool)), el("p", sentence(message)));

/** The effect that the whitelist claims, and the method where that says worse. */
export const effectTags = (tool: PageTool) => [
  tag(tool.effect),
  reachesDelete(tool) && tool.effect !== "destructive" && tag("destructive", "DELETE"),
];

export const kindTags = ({ operation, internal, unbound }: PageTool) => [
  unbound && tag("warning", "unbound"),
  !operation && tag("bound", "workflow"),
  internal && tag("quiet", "internal"),
];

export const toolLead = (tool: PageTool) => [
  effectTags(tool),
  kindTags(tool),
  tool.operation && code(operationText(tool.operation)),
  el("small", `line ${tool.line} of `, foreign("span", agent.whitelist)),
];

/** A labelled row with one line for each item, or nothing if there are none. */
const lines = (label: string, items: Content[]) =>
  items.length > 0 &&
  row(
    label,
    items.map((item) => el("p", item)),
  );

function approvalSentence(tool: PageTool) {
  const when = whenApproved(tool);
  if (when === "always") return "A person or the host approves every call.";
  if (tool.approvedThrough) return "Each of its callers needs approval for every call.";
  return when === "never" ? "None is needed." : sentence(`Needed ${when}.`);
}

function callerLine(name: string): Content {
  const caller = tools.get(name);
  return [toolLink(name), caller && [" ", el("small", sentence(`approval: ${whenApproved(caller)}`))]];
}

const callerRow = ({ calledBy, internal }: PageTool) =>
  calledBy ? lines("Called by", calledBy.map(callerLine)) : internal && row("Called by", "Only your own code.");

/** How a tool is called. */
export function callRows(tool: PageTool): Content {
  const fills = (byModel: boolean) =>
    tool.bound
      .filter((each) => (each.arguments !== undefined) === byModel)
      .map(({ target, source }) => [code(target), " ← ", code(source)]);
  return [
    tool.operation && row("API", link(`api/${tool.api}`, tool.api), tool.baseUrl && [" at ", code(tool.baseUrl)]),
    row("Approval", approvalSentence(tool)),
    callerRow(tool),
    lines("Host sets", fills(false)),
    tool.unbound && row("Unbound from", joined(tool.unbound.map(code), ", ")),
    lines(tool.internal ? "Caller fills" : "Model fills", fills(true)),
    Object.entries(FACT_LISTS).map(([list, label]) => lines(label, tool[list as FactList])),
    tool.scopes && row("OAuth scopes", joined(tool.scopes.map(code), ", ")),
    tool.cache && row("Cache", tool.cache),
  ];
}

function argumentLines({ definition }: PageTool, argument: PageTool["arguments"][number]) {
  const { name, type, required, sentAs, limits } = argument;
  const { description } = definition.inputSchema.properties[name] as { description?: string };
  // An enum's type is its values, which the limits list too.
  const details = [!limits[0]?.startsWith("one of ") && type, required ? "required" : "optional", ...limits];
  const places = sentAs.length > 0 && ["sent as ", joined(sentAs.map(code), ", ")];
  return [
    el("p", el("b", code(name)), " ", el("small", joined([...details, places], " · "))),
    foreign("p.told", description),
  ];
}

/** What the model is told of a tool. */
export const definitionRows = (tool: PageTool): Content => [
  row("Description", foreign("p.told", tool.definition.description)),
  tool.cut && row("Cut to fit", joined(tool.cut.map(code), ", ")),
  tool.arguments.length > 0 &&
    row(
      "Arguments",
      tool.arguments.map((argument) => argumentLines(tool, argument)),
    ),
  Object.entries(tool.texts).map(([key, text]) => row(key, foreign("pre", text))),
];

export function pathList(paths: string[]) {
  const names = paths.map((path) => (path === "*" ? "the whole response" : code(path)));
  return el("span.sentence", joined(names, ", "));
}

const pathsOrNothing = (paths: string[]) => (paths.length > 0 ? pathList(paths) : "nothing");

/** What is called on a tool's behalf. */
export const stepRows = ({ steps = [] }: PageTool) =>
  steps.map(({ name, effect, operation, arguments: taken, shown }) =>
    row(
      tag(effect),
      el("p.line", toolLink(name), code(operation)),
      el("p.soft", "Sets ", pathsOrNothing(taken), ". Sees ", pathsOrNothing(shown), "."),
    ),
  );
