import { generatedProject } from "../harness/github.js";
import { inBench, runNode, runProgram } from "../harness/process.js";
import { unless } from "../harness/samples.js";

const [text, integer] = [{ type: "string" }, { type: "integer" }];
const bin = { type: "object", properties: { id: integer, name: text, bay: text, count: integer } };
const operation = (...names) => ({
  parameters: names.map((name) => ({ name, in: "query", required: true, schema: integer })),
  responses: { 200: { description: "", content: { "application/json": { schema: { type: "array", items: bin } } } } },
});
const SPEC = {
  openapi: "3.1.0",
  info: { title: "Stock", version: "1" },
  paths: { "/stock": { get: operation("total", "offset", "limit"), post: operation("bin_id", "total") } },
};

/** A recording of this many calls, and a whitelist that would have refused the last call of each run. */
const recorded = (workspace, calls) =>
  workspace.shared(`recording ${calls}`, async () => {
    const project = workspace.project();
    const spec = project.write("stock.json", JSON.stringify(SPEC));
    const whitelistWith = (keys) => {
      const list_stock = { operation: "GET /stock", description: "Lists.", output: Object.keys(bin.properties) };
      const recount = { operation: "POST /stock", description: "Counts.", output: ["id"], ...keys };
      return { apis: { stock: { spec, baseUrl: workspace.origin, tools: { list_stock, recount } } } };
    };
    project.writeWhitelist(whitelistWith());
    project.write(
      "tight.yaml",
      JSON.stringify(whitelistWith({ input: { bin_id: { from: "list_stock.id" } }, maxCalls: 4 })),
    );
    await project.toolmint(["generate"]);
    const settings = { origin: workspace.origin, bundle: await project.bundle(), calls };
    const makeCalls = (file) => runNode([inBench("programs/agent-runs.js"), JSON.stringify({ ...settings, file })]);
    await makeCalls(project.at("runs.jsonl"));
    return { project, makeCalls };
  });

async function timed(project, args, faultsIn) {
  const sample = await project.toolmint([...args, "runs.jsonl", "--format", "json"]);
  return { ...sample, faults: faultsIn(JSON.parse(sample.stdout)) };
}

const replayRow = (calls) => ({
  name: `replay-${calls / 1000}k`,
  title: `Replay and tighten, ${calls.toLocaleString("en-US")} calls in runs of 10`,
  unit: "ms",
  targets: { "the calls on loopback": 1 },
  maxMemoryMb: 512,
  async contenders(workspace) {
    const { project, makeCalls } = await recorded(workspace, calls);
    return {
      toolmint: () =>
        timed(project, ["replay", "--config", "tight.yaml"], (result) =>
          unless(result.calls === calls && result.changes.length === calls / 10, "other changes than one a run"),
        ),
      "toolmint tighten": () =>
        timed(project, ["tighten"], ({ proposals }) =>
          unless(proposals[0]?.rules.from === "list_stock.id", "another source"),
        ),
      "the calls on loopback": () => makeCalls(),
    };
  },
});

export const recordingRows = [
  {
    name: "calls-recorded",
    title: "Calls a second with onRecord, each entry made a line of JSON",
    unit: "/s",
    higherIsBetter: true,
    targets: { "a plain call": 0.9 },
    async contenders(workspace, { seconds }) {
      const project = await generatedProject(workspace, 20);
      const settings = { origin: workspace.origin, bundle: await project.bundle(), seconds };
      const measure = (contender, file) => () => runProgram("call-rate", { ...settings, contender, file });
      return {
        toolmint: measure("recording"),
        "toolmint, to a file": measure("recording", project.at("runs.jsonl")),
        "a plain call": measure("toolmint"),
      };
    },
  },
  replayRow(10_000),
  replayRow(100_000),
];
