// Steps that ask, vouched values, workflows and attachments, with the official clients.
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { embedded, serveArgs } from "../mcp/fixture.js";
import { depot, listOf, object, string } from "../support/depot.js";
import { pdf, png, served } from "../support/files.js";
import { CLIENTS, connect, YES } from "./clients.js";

const NO = { action: "decline" };
const scan = { 200: { description: "The scan.", content: { "image/png": {}, "application/pdf": {} } } };
const SETUP = {
  spec: {
    paths: {
      "/contacts": { get: { returns: listOf(object({ email: string })) } },
      "/mail": { post: { body: object({ to: string }, { required: ["to"] }) } },
      "/account": { post: {}, delete: {} },
      "/scan": { get: { responses: scan } },
    },
  },
  tools: {
    contacts: { output: ["email"] },
    mail: { operation: "POST /mail", input: { to: { from: "contacts.email" } }, output: "none", unvouched: "ask" },
    credit: { operation: "POST /account", output: "none", internal: true },
    erase: { operation: "DELETE /account", output: "none", approval: { message: "Erase the account for good?" } },
    scan: { operation: "GET /scan", attach: true },
  },
  top: {
    workflows: { close: { description: "Credit, then erase.", uses: ["credit", "erase"], run: "./flow.ts#close" } },
  },
  files: {
    "flow.ts": "export const close = (_: unknown, { tools }: any) => tools.credit({}).then(() => tools.erase({}));",
    "server.ts": `
      import { serveStdio } from "toolmint/mcp";
      import { createToolset, defineTool } from "toolmint/runtime";
      import { z } from "zod";
      import { credit, erase, tools } from "./generated/index.js";
      const execute = (_, options) => credit.call({}, options).then(() => erase.call({}, options));
      const settle = defineTool({ name: "settle", description: "Credit, then erase.", input: z.object({}), execute });
      if (process.argv[2] === "serve") serveStdio(createToolset([...tools, settle]));`,
  },
};

async function office() {
  const made = await depot(SETUP);
  made.api.reply({ json: [{ email: "ann@office.example" }] });
  return { ...made, sent: () => made.api.requests.splice(0).map(({ method }) => method) };
}

describe.each(Object.keys(CLIENTS))("%s", (kind) => {
  test("`serve` runs a workflow, hides its internal step, and shows the message and what is unvouched", async () => {
    const { project, sent } = await office();
    const { call, names, questions } = await connect(kind, { args: serveArgs(project), answer: () => YES });
    expect(await names()).toEqual(["close", "contacts", "erase", "mail", "scan"]);
    await expect(call("credit", {})).rejects.toMatchObject({ code: -32602 });
    await call("close", {});
    await call("erase", {});
    expect(sent()).toEqual(["POST", "DELETE", "DELETE"]);

    await call("contacts", {});
    await call("mail", { to: "ann@office.example" });
    await call("mail", { to: "ann@office.example" }, { _meta: { "toolmint/run": "other" } });
    expect(questions).toEqual([
      expect.stringContaining("Allow close?"),
      expect.stringContaining("Erase the account for good?"),
      expect.stringMatching(/Nothing vouches for:\n- to: "ann@office.example"/),
    ]);
  });

  test("a hand-written tool's step asks, and the write before it is not repeated", async () => {
    const { project, sent } = await office();
    await project.load("server.ts");
    const answers = [YES, NO];
    const args = [project.at("bundle-1.mjs"), "serve"];
    const { call, questions } = await connect(kind, { args, answer: () => answers.shift() });
    expect((await call("settle", {})).isError).toBeFalsy();
    expect(sent()).toEqual(["POST", "DELETE"]);
    expect((await call("settle", {})).text).toContain("not approved");
    expect(sent()).toEqual(["POST"]);
    expect(questions[0]).toContain("Allow erase, as part of settle?");
  });

  test("an image and a PDF follow the text", async () => {
    const { toolset, api } = await office();
    const { call } = await connect(kind, { url: await embedded(toolset, { structuredContent: true }) });
    const [data, blob] = [png(), pdf()].map((bytes) => bytes.toString("base64"));
    api.reply(served(png(), "image/png"), served(pdf(), "application/pdf"));
    expect(await call("scan", {})).toMatchObject({
      content: [{ type: "text" }, { type: "image", mimeType: "image/png", data }],
      structuredContent: { data },
    });
    expect((await call("scan", {})).content[1].resource).toMatchObject({ mimeType: "application/pdf", blob });
  });
});

describe("over HTTP", () => {
  async function settling(execute, settings) {
    const { generated, sent } = await office();
    const settle = defineTool({
      name: "settle",
      description: "Credit, and erase.",
      input: z.object({}),
      execute: (_, options) => execute(...["credit", "erase"].map((name) => () => generated[name].call({}, options))),
      ...settings,
    });
    const toolset = createToolset([...generated.tools, settle]);
    onTestFinished(() => toolset.close());
    return { toolset, sent };
  }
  const inTurn = (credit, erase) => credit().then(erase);

  test("a tool that asks, and then has two steps ask at once, runs each once", async () => {
    const both = (credit, erase) => credit().then(() => Promise.all([erase(), erase()]));
    const { toolset, sent } = await settling(both, { approval: true });
    const { call, questions } = await connect("v2 on 2026", { url: await embedded(toolset), answer: () => YES });
    await call("settle", {});
    expect(questions).toHaveLength(3);
    expect(sent()).toEqual(["POST", "DELETE", "DELETE"]);
  });

  test("an answer that reaches another replica does not start the tool again", async () => {
    const { toolset, sent } = await settling(inTurn);
    const urls = [await embedded(toolset), await embedded(toolset)];
    const toReplica = (_url, init) => fetch(urls[init.body?.includes("inputResponses") ? 1 : 0], init);
    const { call } = await connect("v2 on 2026", { url: urls[0], fetch: toReplica, answer: () => YES });
    expect((await call("settle", {}))._meta["toolmint/error"].kind).toBe("outcome_unknown");
    expect(sent()).toEqual(["POST"]);
  });

  test("a client that cannot ask gets one write, and the reason", async () => {
    const { toolset, sent } = await settling(inTurn);
    const { call } = await connect("v1", { url: await embedded(toolset) });
    expect((await call("settle", {})).text).toContain("cannot ask");
    expect(sent()).toEqual(["POST"]);
  });

  test("a no stands although the value is vouched for by then, and search finds no internal tool", async () => {
    const { toolset, sent } = await office();
    const answer = () => client.call("contacts", {}).then(() => NO);
    const url = await embedded(toolset, { search: true });
    const client = await connect("v2 on 2026", { url, headers: { "Toolmint-Run": "a" }, answer });
    expect((await client.call("mail", { to: "ann@office.example" })).text).toContain("not approved");
    expect((await client.call("search_tools", { query: "credit" })).text).not.toContain('"name":"credit"');
    expect((await client.call("call_tool", { name: "credit" })).isError).toBe(true);
    expect(sent()).toEqual(["GET"]);
  });
});
