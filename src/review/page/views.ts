// The views of the whole whitelist, of one API and of one finding.

import { operationText } from "../../runtime/descriptor.js";
import { changesData, changesDataUnapproved, offered } from "../facts.js";
import type { OperationReview } from "../review.js";
import { agent, allFindings, changes, link, rules } from "./data.js";
import {
  breakable,
  type Content,
  card,
  code,
  counted,
  el,
  foreign,
  heading,
  joined,
  number,
  plural,
  row,
  sentence,
  tag,
} from "./elements.js";
import { type Filters, filtersOn, paged, searchable } from "./lists.js";
import { policiesCard } from "./policy-view.js";
import { changeRow, findingRow, toolLink } from "./rows.js";
import type { PageApi, PageFinding } from "./types.js";

const PREVIEW_SIZE = 8;

export function coverageRow({ name, title, allowed, available, scopesText }: PageApi) {
  const share = el("span");
  share.style.width = allowed ? `max(4px, ${(100 * allowed) / available}%)` : "0";
  return el(
    "div.row.coverage",
    el(
      "div",
      link(`api/${name}`, el("b", name)),
      " ",
      foreign("small", title),
      scopesText && el("p.soft", "OAuth scopes: ", sentence(scopesText)),
    ),
    el("div.bar", share),
    el("span", el("b", number(allowed)), ` of ${number(available)} allowed`),
  );
}

function figures() {
  const figure = (count: number, label: string, tone?: string) =>
    el(count > 0 && tone ? `div.figure.${tone}` : "div.figure", el("b", number(count)), label);
  const tools = offered(agent.tools);
  const writes = tools.filter(changesData).length;
  const reads = tools.length - writes;
  const findings = agent.findings.length;
  const errors = agent.findings.filter(({ severity }) => severity === "error").length;
  return el(
    "div.figures",
    figure(reads, plural(reads, "tool reads", "tools read")),
    figure(writes, plural(writes, "tool changes data", "tools change data")),
    figure(tools.filter(changesDataUnapproved).length, "of those can run with no approval", "warning"),
    figure(findings, `${plural(findings, "finding")}, ${counted(errors, "error")}`, errors > 0 ? "error" : "warning"),
    figure(agent.tokens, `${plural(agent.tokens, "token")} of definitions`),
  );
}

const offNotice = () =>
  agent.off.length > 0 && el("p.missing", "Switched off: ", joined(agent.off.map(code), ", "), ".");

function unboundNotice() {
  const names = agent.tools.filter(({ unbound }) => unbound).map(({ name }) => toolLink(name));
  return names.length > 0 && el("p.missing", "Tools that are unbound: ", joined(names, ", "), ".");
}

/** In place of every view, since an empty list would read as a clean one. */
export const uncheckedView = (): Content => [
  heading(breakable(agent.whitelist), sentence(agent.summary)),
  el("p.missing", "Nothing is known of this agent's tools, findings or changes."),
];

export function overview(): Content {
  const sum = (key: "allowed" | "available") => agent.apis.reduce((total, api) => total + api[key], 0);
  const operations = `${number(sum("allowed"))} of ${counted(sum("available"), "operation")}`;
  const { length } = offered(agent.tools);
  const internal = agent.tools.length > length ? ` and ${number(agent.tools.length - length)} internal` : "";
  return [
    heading(
      "What the agent can do",
      `${counted(length, "tool")}${internal} on ${operations}. The model can reach no other.`,
    ),
    offNotice(),
    unboundNotice(),
    figures(),
    agent.diff && card(sentence(agent.diff.verdict), "", paged("changes", changes, changeRow, PREVIEW_SIZE)),
    card("APIs", "operations allowed, of those in the spec", agent.apis.map(coverageRow)),
    card(
      "Findings",
      agent.waived.length > 0 && `${number(agent.waived.length)} more waived`,
      paged("findings", agent.findings, (finding) => findingRow(finding), PREVIEW_SIZE),
    ),
    policiesCard(),
  ];
}

export function findingsView(): Content {
  const filters: Filters<PageFinding> = {
    "All findings": () => true,
    ...filtersOn("severity", agent.findings),
    ...(agent.waived.length > 0 && { waived: ({ reason }) => reason !== undefined }),
    ...filtersOn("rule", allFindings),
  };
  const textsOf = ({ rule, tool, message }: PageFinding) => [rule, rules[rule].title, tool, message];
  const counts = `${number(agent.findings.length)} open and ${number(agent.waived.length)} waived.`;
  return [
    heading("Findings", `${counts} Lines are those of `, foreign("span", agent.whitelist), "."),
    offNotice(),
    searchable("findings", allFindings, filters, textsOf, (finding) => findingRow(finding)),
  ];
}

/** Findings of one rule, tool and subject share a link. */
export function findingView(rule: PageFinding["rule"], findings: PageFinding[]): Content {
  const { title, description, help } = rules[rule];
  const rows = findings.map((finding) => findingRow(finding));
  return [heading(title, sentence(description)), el("section.card", rows, row("In general", sentence(help)))];
}

export const changesView = (verdict: string): Content => [
  heading("Changes", sentence(verdict)),
  searchable(
    "changes",
    changes,
    { "All changes": () => true, ...filtersOn("direction", changes) },
    ({ tool, message }) => [tool, message],
    changeRow,
  ),
];

const isAllowed = ({ tools }: OperationReview) => tools.length > 0;

const operationRow = (operation: OperationReview) =>
  row(
    isAllowed(operation) ? tag("allowed") : tag("quiet", "not allowed"),
    el(
      "p.line",
      code(operationText(operation)),
      operation.deprecated && tag("warning", "deprecated"),
      operation.tools.map(toolLink),
    ),
    foreign("p.soft", operation.summary),
  );

export function apiView({ name, title, allowed, available, operations }: PageApi): Content {
  const filters: Filters<OperationReview> = {
    "All operations": () => true,
    Allowed: isAllowed,
    "Not allowed": (operation) => !isAllowed(operation),
  };
  const textsOf = (operation: OperationReview) => [
    operationText(operation),
    operation.path,
    operation.id,
    operation.summary,
    ...operation.tags,
    ...operation.tools,
  ];
  const allowedFirst = operations.toSorted((a, b) => Number(isAllowed(b)) - Number(isAllowed(a)));
  return [
    heading(
      name,
      title && [foreign("span", title), ": "],
      `${number(allowed)} of ${counted(available, "operation")} allowed.`,
    ),
    searchable("operations", allowedFirst, filters, textsOf, operationRow),
  ];
}
