import fs from "node:fs";
import { withMcpServer } from "../harness/mcp-client.js";
import { inRoot, runProgram, TOOLMINT, typecheck } from "../harness/process.js";
import { unless } from "../harness/samples.js";
import { timeToList } from "../rows/mcp.js";

/** Entry point → the export that takes a toolset. */
const ADAPTERS = {
  "ai-sdk": "toAiSdkTools",
  "openai-agents": "toAgentsTools",
  langchain: "toLangChainTools",
  mastra: "toMastraTools",
  openai: "forOpenAIResponses",
  anthropic: "forAnthropic",
  gemini: "forGemini",
  bedrock: "forBedrock",
};

const FRAMEWORK_SCOPES = { langchain: "@langchain", mastra: "@mastra" };

/** Each adapter as a module of the project. Those that import a framework borrow it from `npm run test:frameworks`. */
async function adaptersIn(project) {
  const adapters = [];
  for (const [entry, name] of Object.entries(ADAPTERS)) {
    const scope = FRAMEWORK_SCOPES[entry];
    if (scope) {
      const installed = inRoot(`test/frameworks/node_modules/${scope}`);
      if (!fs.existsSync(installed)) {
        console.log(`${entry} is left out until \`npm run test:frameworks\` has installed it.\n`);
        continue;
      }
      fs.symlinkSync(installed, project.at(`node_modules/${scope}`), "junction");
    }
    // A copy in the project finds the framework there. It must hold toolmint's own dependencies, which are not.
    const options = { packages: "bundle", external: ["zod", ...(scope ? [`${scope}/*`] : [])] };
    const adapter = await project.bundle(inRoot(`dist/${entry}.js`), `${entry}.js`, options);
    adapters.push([entry, { name, adapter }]);
  }
  return adapters;
}

/** Rules that every tool is held against, and that none breaks. */
const POLICY = `rules:
  nothing-forbidden:
    deny: { operations: ["* /**/forbidden/**"], outputs: [forbidden.field], inputs: [query.forbidden] }
  deletes-are-approved:
    effects: [destructive]
    require: [approval]
`;

/** A generated copy of the project, in which one tool has a hook. */
async function withHook(workspace, project) {
  const copy = workspace.project();
  const whitelist = project.readWhitelist();
  const [{ tools }] = Object.values(whitelist.apis);
  Object.values(tools)[0].validate = "./hooks.ts#accept";
  copy.writeWhitelist(whitelist);
  copy.write("hooks.ts", "export const accept = (_input: object): string | undefined => undefined;\n");
  await copy.toolmint(["generate"]);
  return copy;
}

/** What users wait for with one spec. Past `add`, the whitelist allows every operation, at a loopback address. */
export async function commandWaits(workspace, spec) {
  const project = workspace.project();
  const { tools: entries } = await project.allowEverything(spec, workspace.origin);
  await project.toolmint(["generate"]);
  const bundle = await project.bundle();
  const names = Object.keys(entries);
  const { tools } = await import(bundle);
  const plainRead = tools.find(({ effect, inputSchema }) => effect === "read" && !inputSchema.required?.length);

  const authoring = workspace.project();
  const init = (...flags) => {
    authoring.remove("toolmint.yaml");
    return authoring.toolmint(["init", spec, ...flags]);
  };
  const afterInit = async (...args) => {
    await init();
    return authoring.toolmint(args);
  };
  const serve = () => withMcpServer([TOOLMINT, "serve"], { cwd: project.dir }, timeToList(names.length));
  const inProcess = (input) => () => runProgram("use-tools", { bundle, count: names.length, ...input });

  return {
    init: () => init(),
    "init --all": () => init("--all"),
    list: () => afterInit("list"),
    add: () => afterInit("add", entries[names.at(-1)].operation),
    generate: () => project.generateAfresh(),
    "generate again": () => project.toolmint(["generate"]),
    check: () => project.toolmint(["check"]),
    "check with a hook": async () =>
      (await workspace.shared(`hook ${spec}`, () => withHook(workspace, project))).toolmint(["check"]),
    async "check with a policy"() {
      project.write("toolmint.policy.yaml", POLICY);
      return project.toolmint(["check"]).finally(() => project.remove("toolmint.policy.yaml"));
    },
    async who() {
      const sample = await project.toolmint(["who", "--output", "**.id"]);
      return { ...sample, faults: unless(/ in 1 of 1 agent/.test(sample.stdout), sample.stdout.slice(-300)) };
    },
    diff: () => project.toolmint(["diff", "--base", "toolmint.lock.json", "--fail-on", "wider"]),
    async review() {
      const sample = await project.toolmint(["review", "--format", "json"], { exitCodes: [0, 1] });
      return { ...sample, faults: unless(JSON.parse(sample.stdout).tools, "it reported no tools") };
    },
    ...(plainRead && {
      async call() {
        // The loopback API has none of this spec's paths.
        const sample = await project.toolmint(["call", plainRead.name, "--format", "json"], { exitCodes: [1] });
        return { ...sample, faults: unless(sample.stdout.includes('"not_found"'), sample.stdout.slice(0, 300)) };
      },
    }),
    "serve first": () => project.generateAfresh().then(serve),
    serve,
    tsc: () => typecheck("generated/index.ts", project.dir),
    import: inProcess({}),
    search: inProcess({ query: names.at(-1) }),
    ...Object.fromEntries((await adaptersIn(project)).map(([entry, input]) => [entry, inProcess(input)])),
  };
}
