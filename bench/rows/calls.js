import { generatedProject, toolmintProject } from "../harness/github.js";
import { runProgram } from "../harness/process.js";

const callRow = ({ large, atOnce, ...row }) => ({
  ...row,
  unit: "/s",
  higherIsBetter: true,
  async contenders(workspace, { seconds }) {
    const bundle = await (await generatedProject(workspace, 20)).bundle();
    const measure = (contender) => () =>
      runProgram("call-rate", { contender, large, atOnce, origin: workspace.origin, bundle, seconds });
    return Object.fromEntries(
      ["toolmint", "openapi-fetch", "undici + JSON.parse"].map((name) => [name, measure(name)]),
    );
  },
});

async function guardedBundle(workspace) {
  const project = await toolmintProject(workspace, 20);
  const whitelist = project.readWhitelist();
  const { github } = whitelist.apis;
  // Counted on every call, and never reached.
  github.rateLimit = "100000000/s";
  github.tools.issues_get.input = { issue_number: { from: "issues_list_for_repo.number" } };
  project.writeWhitelist(whitelist);
  await project.toolmint(["generate"]);
  return project.bundle();
}

// From Node 24, fetch is so fast that bare undici itself is only about four times openapi-fetch.
const isFetchFast = Number.parseInt(process.versions.node, 10) >= 24;

export const callRows = [
  callRow({
    name: "calls-2kb",
    title: "Calls a second, 2 KB reply, 32 at once",
    targets: isFetchFast ? { "undici + JSON.parse": 0.8 } : { "openapi-fetch": 4 },
  }),
  callRow({
    name: "calls-2kb-1",
    title: "Calls a second, 2 KB reply, one at a time",
    atOnce: 1,
    targets: { "openapi-fetch": 2 },
  }),
  {
    name: "calls-guarded",
    title: "Calls a second in a run, with from, a rate limit and audit",
    unit: "/s",
    higherIsBetter: true,
    targets: { "a plain call": 0.8 },
    async contenders(workspace, { seconds }) {
      const measure = (contender, bundle) => () =>
        runProgram("call-rate", { contender, origin: workspace.origin, bundle, seconds });
      return {
        toolmint: measure("guarded", await guardedBundle(workspace)),
        "a plain call": measure("toolmint", await (await generatedProject(workspace, 20)).bundle()),
      };
    },
  },
  callRow({
    name: "calls-300kb",
    title: "Calls a second, 300 KB reply, 32 at once",
    large: true,
    targets: { "undici + JSON.parse": 0.9 },
  }),
];
