// GitHub's spec, and each contender set up on it. Every contender reads the same file.
import fs from "node:fs";
import yaml from "js-yaml";
import { condaBin } from "../../test/servers/processes.js";
import { inBench, runNode, TOOLMINT } from "./process.js";

const WHITELIST = fs.readFileSync(inBench("github-20.yaml"), "utf8");
export const TWENTY = yaml.load(WHITELIST).apis.github.tools;
const TWENTY_IDS = Object.values(TWENTY).map(({ operation }) => operation);

export const SPEC_FILE = inBench("node_modules/@octokit/openapi/generated/api.github.com.json");
export const ALL = 1234;

/** Its servers are the loopback API, and the twenty carry the mark by which openapi-mcp-generator selects. */
export function githubSpec(workspace, format = "json") {
  return workspace.shared(`spec ${format}`, () => {
    const spec = JSON.parse(fs.readFileSync(SPEC_FILE, "utf8"));
    spec.servers = [{ url: workspace.origin }];
    const twenty = [];
    for (const [path, item] of Object.entries(spec.paths)) {
      for (const [method, operation] of Object.entries(item)) {
        delete operation.servers;
        if (!TWENTY_IDS.includes(operation.operationId)) continue;
        operation["x-mcp"] = true;
        twenty.push({ path, method });
      }
    }
    const text = format === "json" ? JSON.stringify(spec, null, 2) : yaml.dump(spec, { lineWidth: -1, noRefs: true });
    return { file: workspace.project().write(`github.${format}`, text), twenty };
  });
}

/** A project that holds the whitelist, and nothing generated. */
export async function toolmintProject(workspace, count, format) {
  const { file } = githubSpec(workspace, format);
  const project = workspace.project();
  if (count === ALL) {
    const everything = await workspace.shared("whitelist of all", async () => {
      await project.allowEverything(file, workspace.origin);
      return project.read("toolmint.yaml");
    });
    project.write("toolmint.yaml", everything);
  } else project.write("toolmint.yaml", WHITELIST.replace("spec: github.json", `spec: ${JSON.stringify(file)}`));
  return project;
}

export function generatedProject(workspace, count) {
  return workspace.shared(`toolmint ${count}`, async () => {
    const project = await toolmintProject(workspace, count);
    await project.toolmint(["generate"]);
    return project;
  });
}

export function runOmg(workspace, project, count, format) {
  return project.omg(githubSpec(workspace, format).file, workspace.origin, { onlyMarked: count !== ALL });
}

export function runOrval(workspace, project, count, format, client) {
  if (Number.parseInt(process.versions.node, 10) < 22) throw new Error("orval 8 needs Node 22.18 or later");
  const filters = count === ALL ? undefined : { operationIds: TWENTY_IDS };
  const output =
    client === "mcp"
      ? { client, mode: "single", target: "out/handlers.ts", schemas: "out/schemas", baseUrl: workspace.origin }
      : { client, mode: "single", target: "out/zod.ts" };
  const config = { github: { input: { target: githubSpec(workspace, format).file, filters }, output } };
  project.write("orval.config.js", `export default ${JSON.stringify(config)};`);
  return runNode([inBench("node_modules/.bin/orval"), "--config", "orval.config.js"], { cwd: project.dir });
}

/** How to start each contender's MCP server: Node's arguments, and the process's options. */
export async function mcpServers(workspace, count) {
  const { file, twenty } = githubSpec(workspace);
  const project = await generatedProject(workspace, count);
  const omg = await workspace.shared(`omg ${count}`, async () => {
    const built = workspace.project({ peers: true });
    await runOmg(workspace, built, count);
    await built.bundle("out/src/index.ts");
    return built;
  });
  const ivo = [
    inBench("node_modules/.bin/openapi-mcp-server"),
    "--openapi-spec",
    file,
    "--api-base-url",
    workspace.origin,
  ];
  const ivoId = ({ method, path }) =>
    `${method}::${path
      .slice(1)
      .replaceAll("/", "__")
      .replace(/\{(.+?)\}/g, "---$1")}`;
  const ivoSelection = count === ALL ? [] : ["--tools", "explicit", "--tool", ...twenty.map(ivoId)];
  return {
    toolmint: [[TOOLMINT, "serve"], { cwd: project.dir, env: { GITHUB_MOCK_URL: workspace.origin } }],
    ivo: [[...ivo, "--disable-abbreviation", ...ivoSelection], { cwd: omg.dir }],
    omg: [[omg.at("bundle.js")], { cwd: omg.dir }],
  };
}

/** The same for FastMCP, which comes from conda-forge. */
export function fastMcpServer(workspace, count) {
  const bin = workspace.shared("fastmcp", () => condaBin("fastmcp=3.1.0", "mcp=1.28.1", "python=3.12"));
  const args = [inBench("programs/fastmcp_server.py"), githubSpec(workspace).file, count === ALL ? "all" : "marked"];
  const { dir } = workspace.project();
  return [args, { cwd: dir, interpreter: [`${bin}/python`], env: { HOME: dir, FASTMCP_CHECK_FOR_UPDATES: "off" } }];
}
