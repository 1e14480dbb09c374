// Two processes share one real Redis.
import { fork } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { bins, held, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { connectTo, startRedis } from "./redis-server.js";

/** A process with its own toolset, and a function that calls a tool there. */
async function startAgent(bundle, url, kind) {
  const child = fork(new URL("redis-agent.js", import.meta.url), [bundle, url, kind], { execArgv: [] });
  onTestFinished(() => child.kill());
  await once(child, "message");
  const call = async (tool) => {
    child.send(tool);
    return (await once(child, "message"))[0];
  };
  return Object.assign(call, { child });
}

async function twoAgents(kind = "Keyv") {
  const redis = await startRedis();
  const { api, project } = await depot({ spec: bins, tools: { t: { cache: { ttl: "1m" } }, write } });
  const [one, other] = await Promise.all([0, 1].map(() => startAgent(project.at("bundle-0.mjs"), redis.url, kind)));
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

test.each(["Keyv", "redisStore"])("with %s, a process that is killed in a write leaves nothing stale", async (kind) => {
  const { api, one, other } = await twoAgents(kind);
  const change = held({ json: {} });
  api.reply(change.reply, { json: {} }, { json: ["old"] }, { json: ["new"] });
  void other("write");
  await change.arrived;
  // The end of this write must not hide the one that is still under way.
  await one("write");
  expect((await one("t")).data).toEqual(["old"]);
  other.child.kill("SIGKILL");
  await once(other.child, "exit");
  change.release();
  expect(await one("t")).toMatchObject({ cached: false, data: ["new"] });
});

test("a write that Redis missed clears the other's entries once it is back, with no further call", async () => {
  const { redis, api, one, other } = await twoAgents("redisStore");
  const admin = await connectTo(redis.url);
  api.reply({ json: ["old"] }, { json: {} }, { json: ["new"] });
  await one("t");
  await admin.configSet("min-replicas-to-write", "1");
  expect((await other("write")).ok).toBe(true);
  await admin.configSet("min-replicas-to-write", "0");
  await expect.poll(async () => (await one("t")).data, { timeout: 10_000 }).toEqual(["new"]);
});
