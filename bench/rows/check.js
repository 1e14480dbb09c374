import { generatedProject, toolmintProject } from "../harness/github.js";
import { omgGeneration } from "./generate.js";

const AGENTS = 50;

/** `check` exits 1 unless every tool is up to date, and that fails the row. */
const checkOf =
  (project, ...flags) =>
  () => {
    project.forgetCaches();
    return project.toolmint(["check", ...flags]);
  };

export const checkRows = [
  {
    name: "check-20",
    title: "check of 20 tools with no hooks or cache, against omg's generation",
    unit: "ms",
    targets: { omg: 2 },
    contenders: async (workspace) => ({
      toolmint: checkOf(await generatedProject(workspace, 20)),
      omg: omgGeneration(workspace, 20),
    }),
  },
  {
    name: "check-fleet",
    title: `check --all of ${AGENTS} whitelists on one spec, 20 tools each`,
    unit: "ms",
    // At most five times as long.
    targets: { "one whitelist": 1 / 5 },
    async contenders(workspace) {
      const whitelist = (await toolmintProject(workspace, 20)).read("toolmint.yaml");
      const fleet = workspace.project();
      for (let agent = 0; agent < AGENTS; agent++) fleet.write(`agents/${agent}/toolmint.yaml`, whitelist);
      await fleet.toolmint(["generate", "--all"]);
      // Throws unless `--all` reached the last of them.
      fleet.read(`agents/${AGENTS - 1}/toolmint.lock.json`);
      return { toolmint: checkOf(fleet, "--all"), "one whitelist": checkOf(fleet, "--config", "agents/0") };
    },
  },
];
