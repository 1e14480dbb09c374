// The review page's script: it opens the view that the address names.

import { escapeInvisible } from "../../diagnostics/invisible.js";
import { agent, agents, allFindings, findingRoute, hrefOf, isFleet, openAgent, tools } from "./data.js";
import { $, type Content, code, el, nodes } from "./elements.js";
import { fleetView } from "./fleet-view.js";
import { policiesView } from "./policy-view.js";
import { auditRecord } from "./record.js";
import { drawSideBar, listenToSideBar, updateSideBar } from "./side-bar.js";
import { toolView } from "./tool-view.js";
import { forgetState, loadState, recall, rememberSoon, saveState } from "./view-state.js";
import { apiView, changesView, findingsView, findingView, overview, uncheckedView } from "./views.js";

const main = $("main");
/** On a narrow screen the document scrolls, and on a wide one `main` does. */
const SCROLLERS = { "page scroll": document.documentElement, "main scroll": main, "tools scroll": $("#tools") };

/** A link may be older than the page, so what it names may be gone. */
const notice = (...what: Content[]) => Object.assign(el("p.missing", "This review has no ", what), { role: "alert" });
const missing = (...what: Content[]): Content => [notice(what), overview()];

/** Unlike decodeURIComponent, this never throws. */
const decoded = (text: string) => new URLSearchParams(`name=${text}`).get("name") ?? "";

/** Opens the agent that the route names, and returns the rest of the route. Undefined if it names none. */
function enterAgent(route: string): string | undefined {
  const [, name, rest] = /^agent\/([^/]*)\/?(.*)$/.exec(route) ?? [];
  const named = isFleet ? agents.find(({ whitelist }) => name !== undefined && whitelist === decoded(name)) : agents[0];
  if (named) openAgent(named);
  drawSideBar(named);
  return named && (isFleet ? rest : route);
}

function viewOf(route: string): Content {
  const [, section, rest = ""] = /^([^/]*)\/?(.*)$/.exec(route) ?? [];
  const name = decoded(rest);
  if (agent.unchecked) return uncheckedView();
  switch (section) {
    case "":
    case "overview":
      return overview();
    case "findings":
      return findingsView();
    case "policies":
      return policiesView();
    case "changes":
      return agent.diff ? changesView(agent.diff.verdict) : missing("changes, since it was made with no base.");
    case "tool": {
      const tool = tools.get(name);
      return tool ? toolView(tool) : missing("tool named ", code(name), ". It may have been renamed or removed.");
    }
    case "api": {
      const api = agent.apis.find((each) => each.name === name);
      return api ? apiView(api) : missing("API named ", code(name), ".");
    }
    case "finding": {
      const found = allFindings.filter((finding) => findingRoute(finding) === route);
      return found[0] ? findingView(found[0].rule, found) : missing("such finding. It may have been fixed.");
    }
    default:
      return missing("view named ", code(route), ".");
  }
}

const PAGE_TITLE = document.title;

/** Tells tabs, bookmarks and the history's entries apart. */
function titleOf(isOfAgent: boolean): string {
  const parts = [$("main h1").textContent, isFleet && isOfAgent && escapeInvisible(agent.whitelist), PAGE_TITLE];
  return [...new Set(parts)].filter(Boolean).join(" · ");
}

function rememberScrolling() {
  rememberSoon(Object.fromEntries(Object.entries(SCROLLERS).map(([key, { scrollTop }]) => [key, scrollTop])));
}

function show() {
  const wasOpenBefore = loadState();
  const route = location.hash.slice(1);
  const view = enterAgent(route);
  const content = view === undefined ? [route && notice("such agent."), fleetView()] : viewOf(view);
  main.replaceChildren(...nodes(content));
  document.title = titleOf(view !== undefined);
  updateSideBar(view === undefined ? "" : hrefOf(agent, view || "overview"));
  if (wasOpenBefore) {
    for (const [key, scroller] of Object.entries(SCROLLERS)) scroller.scrollTop = recall(key, 0);
  } else {
    main.scrollTop = 0;
    // On a narrow screen, the view starts below the side bar.
    if (route) main.scrollIntoView();
  }
  rememberScrolling();
}

/** A link may be followed before the last scrolling has been saved. One to the open view opens it afresh. */
function beforeClick({ target }: MouseEvent) {
  if ((target as Element).closest("a")?.hash === location.hash) forgetState();
  else saveState();
}

/** The record is as long as the whitelist, so it is only built for printing. */
function preparePrint() {
  const record = $("#record");
  if (!record.hasChildNodes()) for (const node of nodes(auditRecord())) record.append(node);
}

history.scrollRestoration = "manual";
addEventListener("scroll", rememberScrolling, { capture: true });
addEventListener("click", beforeClick, { capture: true });
addEventListener("scrollend", saveState, { capture: true });
// Unlike hashchange, this also fires for a link to the view that is open.
addEventListener("popstate", () => {
  show();
  main.focus({ preventScroll: true });
});
addEventListener("beforeprint", preparePrint);
matchMedia("print").addEventListener("change", preparePrint);
$("#print").addEventListener("click", () => print());
$("#skip").addEventListener("click", () => main.focus());
listenToSideBar();
show();
