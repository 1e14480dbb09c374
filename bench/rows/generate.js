import fs from "node:fs";
import { ALL, generatedProject, runOmg, runOrval, toolmintProject } from "../harness/github.js";
import { typecheck } from "../harness/process.js";
import { unless } from "../harness/samples.js";

const occurrences = (text, pattern) => text.match(pattern)?.length ?? 0;

const afresh = (count, project, generate, countTools) => async () => {
  project.remove("out", "generated", "toolmint.lock.json");
  project.forgetCaches();
  const sample = await generate(project);
  const made = countTools(project);
  return { ...sample, faults: unless(made === count, `it made ${made} tools, not ${count}`) };
};

export const omgGeneration = (workspace, count, format) =>
  afresh(
    count,
    workspace.project(),
    (project) => runOmg(workspace, project, count, format),
    (project) => occurrences(project.read("out/src/index.ts"), /^ {4}pathTemplate: "/gm),
  );

const generateRow = ({ count, format, ...row }) => ({
  ...row,
  unit: "ms",
  async contenders(workspace) {
    return {
      toolmint: afresh(
        count,
        await toolmintProject(workspace, count, format),
        (project) => project.toolmint(["generate"]),
        (project) =>
          fs
            .readdirSync(project.at("generated"))
            .filter((file) => occurrences(project.read(`generated/${file}`), /\binputSchema:/g)).length,
      ),
      omg: omgGeneration(workspace, count, format),
      orval: afresh(
        count,
        workspace.project(),
        (project) => runOrval(workspace, project, count, format, "mcp"),
        (project) => occurrences(project.read("out/handlers.ts"), /^export const \w+Handler = /gm),
      ),
    };
  },
});

export const generateRows = [
  generateRow({
    name: "generate-20",
    title: "Generate 20 tools from JSON, with no earlier output",
    count: 20,
    targets: { omg: 2, orval: 4 },
    maxMemoryMb: 250,
  }),
  generateRow({
    name: "generate-20-yaml",
    title: "Generate 20 tools from YAML, with no earlier output",
    count: 20,
    format: "yaml",
    targets: { omg: 2, orval: 3 },
  }),
  generateRow({
    name: "generate-all",
    title: "Generate all 1,234 tools",
    count: ALL,
    runs: 3,
    targets: { orval: 4 },
    maxMemoryMb: 500,
  }),
  {
    name: "tsc-all",
    title: "tsc on all 1,234 tools",
    unit: "ms",
    runs: 3,
    targets: { "orval zod": 2 },
    async contenders(workspace) {
      const ours = await generatedProject(workspace, ALL);
      const orval = workspace.project();
      await runOrval(workspace, orval, ALL, "json", "zod");
      return {
        toolmint: () => typecheck("generated/index.ts", ours.dir),
        "orval zod": () => typecheck("out/zod.ts", orval.dir),
      };
    },
  },
];
