// The filters that an agent's list of tools and the fleet's share.
import { changesData, changesDataUnapproved, isDestructive, whenApproved } from "../facts.js";
import { agents, isWider } from "./data.js";
import type { Found } from "./search.js";
import type { AgentData, PageTool } from "./types.js";

const UNAPPROVED = "Change data, no approval";

const changesTo = ({ name }: PageTool, { diff }: AgentData) => diff?.changes.filter(({ tool }) => tool === name) ?? [];

export const TOOL_FILTERS: Record<string, (tool: PageTool, agent: AgentData) => boolean> = {
  "All tools": () => true,
  Reads: (tool) => !changesData(tool),
  "Change data": changesData,
  Destructive: isDestructive,
  [UNAPPROVED]: changesDataUnapproved,
  "With findings": ({ name }, { findings }) => findings.some(({ tool }) => tool === name),
  ...(agents.some(({ diff }) => diff) && {
    Wider: (tool, agent) => changesTo(tool, agent).some(isWider),
    Changed: (tool, agent) => changesTo(tool, agent).length > 0,
  }),
};

/** A tool that asks only sometimes is among those with no approval, and says when it asks. */
export const filtered = (found: Found[], agent: AgentData, filter: string): Found[] =>
  found
    .filter(({ tool }) => TOOL_FILTERS[filter]?.(tool, agent))
    .map((each) => {
      const when = whenApproved(each.tool);
      const isNoted = filter === UNAPPROVED && when !== "never";
      return isNoted ? { ...each, reasons: [...each.reasons, `needs approval ${when}`] } : each;
    });
