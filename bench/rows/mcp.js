import { ALL, fastMcpServer, generatedProject, mcpServers } from "../harness/github.js";
import { callRate } from "../harness/load.js";
import { withMcpServer } from "../harness/mcp-client.js";
import { ISSUE } from "../harness/replies.js";
import { unless } from "../harness/samples.js";

const eachServer = (servers, use) =>
  Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, () => withMcpServer(...server, use)]));

const allServers = async (workspace, count) => ({
  ...(await mcpServers(workspace, count)),
  fastmcp: fastMcpServer(workspace, count),
});

export const timeToList =
  (count) =>
  async ({ tools, listedAfterMs, usageNow }) => ({
    ...(await usageNow()),
    value: listedAfterMs,
    faults: unless(tools.length === count, `it listed ${tools.length} tools, not ${count}`),
  });

const startRow = (name, count) => ({
  name,
  title: `MCP: process start to tools/list, ${count.toLocaleString("en-US")} tools`,
  unit: "ms",
  runs: 7,
  targets: { ivo: 2, fastmcp: 2 },
  async contenders(workspace) {
    const starts = eachServer(await allServers(workspace, count), timeToList(count));
    // The first start has a row of its own.
    await starts.toolmint();
    return starts;
  },
});

/** It includes compiling the tools, which happens once after each change, so it has no target. */
const firstStartRow = (name, count) => ({
  name,
  title: `MCP: the first start after generate, ${count.toLocaleString("en-US")} tools`,
  unit: "ms",
  targets: {},
  async contenders(workspace) {
    const project = await generatedProject(workspace, count);
    const { toolmint, ivo } = await mcpServers(workspace, count);
    const starts = eachServer({ toolmint, ivo }, timeToList(count));
    return { ...starts, toolmint: () => project.generateAfresh().then(starts.toolmint) };
  },
});

const callsRow = (name, atOnce, targets) => ({
  name,
  title: `MCP calls a second over stdio, 2 KB reply, ${atOnce} at once`,
  unit: "/s",
  higherIsBetter: true,
  targets,
  contenders: async (workspace, { seconds }) =>
    eachServer(await allServers(workspace, 20), ({ tools, request, usageNow }) => {
      const { name } = tools.find((tool) => /^issues[-_]?get$/.test(tool.name));
      const call = async () => {
        const { isError, content } = await request("tools/call", { name, arguments: ISSUE });
        if (isError || !content[0].text.includes("Document stock counts")) throw new Error(content[0].text);
      };
      return callRate(call, seconds, usageNow, atOnce);
    }),
});

export const mcpRows = [
  callsRow("mcp-calls", 32, { ivo: 2, fastmcp: 2 }),
  callsRow("mcp-calls-1", 1, { fastmcp: 2 }),
  startRow("mcp-start-20", 20),
  startRow("mcp-start-all", ALL),
  firstStartRow("mcp-first-20", 20),
  firstStartRow("mcp-first-all", ALL),
];
