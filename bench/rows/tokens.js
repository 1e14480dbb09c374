import { createToolset } from "../../dist/runtime.js";
import { generatedProject, mcpServers } from "../harness/github.js";
import { withMcpServer } from "../harness/mcp-client.js";
import { ISSUE } from "../harness/replies.js";
import { unless } from "../harness/samples.js";

const BOUNDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "pattern",
];

async function tokensOf(text, faults) {
  const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
  return { value: countTokens(text), faults };
}

/** Each input, enum member and bound of a schema, at any depth, as a line of text. */
function factsOf(schema, root, at) {
  if (typeof schema !== "object" || schema === null) return [];
  const referred = schema.$ref && root.$defs[schema.$ref.split("/").at(-1)];
  const alike = [referred, schema.items, schema.anyOf, schema.oneOf, schema.allOf].flat();
  const members = schema.enum ?? ("const" in schema ? [schema.const] : []);
  return [
    ...members.filter((member) => member !== null).map((member) => `${at} = ${member}`),
    ...BOUNDS.filter((bound) => bound in schema).map((bound) => `${at} ${bound} ${schema[bound]}`),
    ...alike.flatMap((other) => factsOf(other, root, at)),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
      // omg nests the body's fields in `requestBody`.
      if (key === "requestBody") return factsOf(field, root, at);
      const path = `${at}.${key}`;
      const isDescribedInput = field.description && !at.includes(".");
      return [path, ...(isDescribedInput ? [`${path}'s description`] : []), ...factsOf(field, root, path)];
    }),
  ];
}

const factsOfAll = (tools) =>
  tools.flatMap(({ name, inputSchema }) => factsOf(inputSchema, inputSchema, name.replaceAll("-", "_")));

export const tokenRows = [
  {
    name: "tokens-definitions",
    title: "Tokens (o200k) of 20 definitions, every input exposed",
    runs: 1,
    targets: {},
    async contenders(workspace) {
      const listed = {};
      for (const [name, server] of Object.entries(await mcpServers(workspace, 20))) {
        const tools = await withMcpServer(...server, (session) => session.tools);
        listed[name] = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
      }
      const kept = new Set(factsOfAll(listed.toolmint));
      const lost = factsOfAll(listed.omg).filter((fact) => !kept.has(fact));
      const measure = (name, faults = []) => {
        const { length } = listed[name];
        return () =>
          tokensOf(JSON.stringify(listed[name]), [...unless(length === 20, `it has ${length} tools`), ...faults]);
      };
      const losses = unless(
        lost.length === 0,
        `it lacks ${lost.length} of omg's facts: ${lost.slice(0, 12).join("; ")}`,
      );
      return { toolmint: measure("toolmint", losses), omg: measure("omg"), ivo: measure("ivo") };
    },
  },
  {
    name: "tokens-issues",
    title: "Tokens (o200k) of 30 issues",
    runs: 1,
    // A quarter fewer.
    targets: { "the same 8 fields as compact JSON": 4 / 3 },
    async contenders(workspace) {
      const { tools } = await import(await (await generatedProject(workspace, 20)).bundle());
      const toolset = createToolset(tools, { apis: { github: { baseUrl: workspace.origin } }, onFailure: "throw" });
      const { owner, repo } = ISSUE;
      const { text, data } = await toolset.call("issues_list_for_repo", { owner, repo, per_page: 30 });
      await toolset.close();
      const whole = await (await fetch(`${workspace.origin}/repos/${owner}/${repo}/issues?per_page=30`)).json();
      const values = whole.flatMap((row) => [
        row.id,
        row.number,
        row.state,
        row.title,
        row.user.login,
        row.comments,
        row.created_at,
        row.updated_at,
      ]);
      const missing = values.find((value) => !text.includes(value));
      return {
        toolmint: () => tokensOf(text, unless(missing === undefined, `its text lacks ${missing}`)),
        "the same 8 fields as compact JSON": () => tokensOf(JSON.stringify(data)),
        "the whole reply as pretty JSON": () => tokensOf(JSON.stringify(whole, null, 2)),
      };
    },
  },
];
