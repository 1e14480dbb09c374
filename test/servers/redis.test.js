// Two processes share one real Redis.
import { fork } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { bins, held, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { startRedis } from "./redis-server.js";

/** A process with its own toolset, and a function that calls a tool there. */
async function startAgent(bundle, url) {
  const child = fork(new URL("redis-agent.js", import.meta.url), [bundle, url], { execArgv: [] });
  onTestFinished(() => child.kill());
  await once(child, "message");
  return async (tool) => {
    child.send(tool);
    return (await once(child, "message"))[0];
  };
}

async function twoAgents() {
  const redis = await startRedis();
  const { api, project } = await depot({ spec: bins, tools: { t: { cache: { ttl: "1m" } }, write } });
  const [one, other] = await Promise.all([0, 1].map(() => startAgent(project.at("bundle-0.mjs"), redis.url)));
  return { redis, api, one, other };
}

test("one process hits what the other stored, and a write in one clears both", async () => {
  const { api, one, other } = await twoAgents();
  api.reply({ json: ["old"] }, { json: {} }, { json: ["new"] });
  await one("t");
  expect(await other("t")).toMatchObject({ cached: true, data: ["old"] });
  await other("write");
  expect(await one("t")).toMatchObject({ cached: false, data: ["new"] });
  expect(await other("t")).toMatchObject({ cached: true, data: ["new"] });
});

test("a read that began before the other's write is not kept", async () => {
  const { api, one, other } = await twoAgents();
  const read = held({ json: ["old"] });
  api.reply(read.reply, { json: {} }, { json: ["new"] });
  const early = one("t");
  await read.arrived;
  await other("write");
  read.release();
  await early;
  expect(await other("t")).toMatchObject({ cached: false, data: ["new"] });
});

test.each(["SIGSTOP", "SIGKILL"])("after %s to Redis, calls miss and succeed", async (signal) => {
  const { redis, one } = await twoAgents();
  await one("t");
  expect((await one("t")).cached).toBe(true);
  redis.server.kill(signal);
  expect([await one("write"), await one("t")]).toMatchObject(Array(2).fill({ ok: true, cached: false }));
});
