// Runs each example as a program, against the demo CRM and a provider on loopback.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { startCrm } from "../../examples/crm/server.js";
import { withIds } from "./support/depot.js";
import { here, root } from "./support/install.js";
import { ANSWER, scriptedProvider } from "./support/scripted-provider.js";

const PROTOCOLS = {
  "frameworks/ai-sdk": "anthropic",
  "frameworks/langchain": "anthropic",
  "frameworks/langgraph": "chat",
  "frameworks/mastra": "anthropic",
  "frameworks/openai-agents": "responses",
  "providers/anthropic": "anthropic",
  "providers/bedrock": "bedrock",
  "providers/gemini": "gemini",
  "providers/openai-chat": "chat",
  "providers/openai-responses": "responses",
};
const BASE_URLS = ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL"];
const KEYS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

async function runExample(name, turns, typed = "") {
  const crm = await startCrm();
  onTestFinished(crm.close);
  const provider = await scriptedProvider(PROTOCOLS[name], withIds(turns));
  // Nothing is inherited, so no real key or proxy can take part.
  const env = {
    ...Object.fromEntries(BASE_URLS.map((variable) => [variable, provider.origin])),
    ...Object.fromEntries(KEYS.map((variable) => [variable, "dummy"])),
    AWS_REGION: "us-east-1",
    HOME: here,
    CRM_URL: crm.url,
    CRM_TOKEN: crm.token,
  };
  const args = ["--import", "./support/offline.js", "example.js", name];
  const running = promisify(execFile)(process.execPath, args, { cwd: here, env });
  running.child.stdin.end(typed);
  return { ...(await running), provider, requests: crm.log.map(({ line }) => line) };
}

const examples = ["frameworks", "providers"].flatMap((folder) =>
  fs.readdirSync(path.join(root, "examples", folder)).map((file) => `${folder}/${path.parse(file).name}`),
);

test.each(examples)("%s corrects a bad argument and answers", async (name) => {
  const find = (limit) => [{ name: "find_customer", args: { customer_name: "Harbour Ceramics", limit } }];
  const { stdout, provider, requests } = await runExample(name, [find(500), find(5)]);
  const [feedback, found] = provider.results().map(({ text }) => text);
  expect(feedback).toMatch(/^Error:.*limit.*20/s);
  expect(found).toContain("gold");
  expect(JSON.stringify(provider.requests)).not.toContain("demo-portal-key");
  expect(requests).toEqual([expect.stringContaining("tenantId=wholesale")]);
  expect(stdout).toContain(ANSWER);
});

test.each([
  ["y", 1],
  ["n", 0],
])("the LangGraph example asks before a write, and hears %s", async (answer, sent) => {
  const note = { name: "add_note", args: { customer_id: 101, text: "Asked about pallets." } };
  const { stdout, requests } = await runExample("frameworks/langgraph", [[note]], `${answer}\n`);
  expect(stdout).toContain("Allow add_note?");
  expect(requests).toHaveLength(sent);
});
