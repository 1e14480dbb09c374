// What the commands that take several whitelists share.

import { escapeInvisible } from "../diagnostics/invisible.js";
import { counted, displayPath } from "../diagnostics/render.js";
import type { FleetResult } from "../project/fleet.js";
import type { ProjectResult } from "../project/prepare.js";
import type { CommonOptions } from "./options.js";
import { errorCount } from "./report.js";

export interface AgentOptions extends Omit<CommonOptions, "config"> {
  config?: string[];
  all?: boolean;
}

export const isFleet = ({ config = [], all }: AgentOptions) => all === true || config.length > 1;

export const loadFleet = () => import("../project/fleet.js");

export const toolCount = ({ agents }: FleetResult<ProjectResult>) =>
  `${counted(agents.flatMap(({ tools }) => tools).length, "tool")} of ${counted(agents.length, "agent")}`;

/** An error may stand in a shared file, so the agents that it stops are named. */
export function failureOf({ agents, diagnostics }: FleetResult<ProjectResult>): string {
  const failed = agents.filter(({ ok }) => !ok).map(({ whitelist }) => escapeInvisible(displayPath(whitelist)));
  const where = `, in ${failed.length} of ${counted(agents.length, "agent")}: ${failed.join(", ")}`;
  return `${errorCount(diagnostics)}${failed.length > 0 ? where : ""}.`;
}
