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

/** A generated copy of the project, in which one tool has a hook that imports this many files of 2 KB. */
async function withHook(workspace, project, files) {
  const copy = workspace.project();
  const whitelist = project.readWhitelist();
  const [{ tools }] = Object.values(whitelist.apis);
  Object.values(tools)[0].validate = "./hooks.ts#accept";
  copy.writeWhitelist(whitelist);
  const imports = Array.from({ length: files }, (_, at) => {
    copy.write(`rules/rule-${at}.ts`, `export const words = ${JSON.stringify(Array(200).fill(`word ${at}`))};\n`);
    return `export { words as words${at} } from "./rules/rule-${at}.js";\n`;
  });
  copy.write(
    "hooks.ts",
    `${imports.join("")}export const accept = (_input: object): string | undefined => undefined;\n`,
  );
  await copy.toolmint(["generate"]);
  return copy;
}

/**
 * What users wait for with one spec. Past `add`, the whitelist allows every operation, at a loopback address.
 * That API answers only the synthetic specs' reads, as `isServed` says.
 */
export async function commandWaits(workspace, spec, { isServed = false } = {}) {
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
  const hooked = (files) => workspace.shared(`hook ${spec} ${files}`, () => withHook(workspace, project, files));
  const diff = (of) => of.toolmint(["diff", "--base", "toolmint.lock.json", "--fail-on", "wider"]);
  const inProcess = (input) => () => runProgram("use-tools", { bundle, count: names.length, ...input });

  return {
    init: () => init(),
    "init --all": () => init("--all"),
    list: () => afterInit("list"),
    add: () => afterInit("add", entries[names.at(-1)].operation),
    generate: () => project.generateAfresh(),
    "generate again": () => project.toolmint(["generate"]),
    check: () => project.toolmint(["check"]),
    "check with a hook": async () => (await hooked(0)).toolmint(["check"]),
    async "check with a policy"() {
      project.write("toolmint.policy.yaml", POLICY);
      return project.toolmint(["check"]).finally(() => project.remove("toolmint.policy.yaml"));
    },
    async who() {
      const sample = await project.toolmint(["who", "--output", "**.id"]);
      return { ...sample, faults: unless(/ in 1 of 1 agent/.test(sample.stdout), sample.stdout.slice(-300)) };
    },
    diff: () => diff(project),
    // What the digests of code add, with a file for every four tools.
    "diff with code": async () => diff(await hooked(Math.ceil(names.length / 4))),
    async review() {
      const sample = await project.toolmint(["review", "--format", "json"], { exitCodes: [0, 1] });
      return { ...sample, faults: unless(JSON.parse(sample.stdout).tools, "it reported no tools") };
    },
    ...(plainRead && {
      async call() {
        const sample = await project.toolmint(["call", plainRead.name, "--format", "json"], { exitCodes: [0, 1] });
        const { ok, error } = JSON.parse(sample.stdout);
        return { ...sample, faults: unless(isServed ? ok : error?.kind === "not_found", sample.stdout.slice(0, 300)) };
      },
    }),
    ...(isServed && {
      async verify() {
        const sample = await project.toolmint(["verify", "--format", "json"]);
        const { answered } = JSON.parse(sample.stdout);
        return { ...sample, faults: unless(answered.length === names.length / 2, `${answered.length} reads answered`) };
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
