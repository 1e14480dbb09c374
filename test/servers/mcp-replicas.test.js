// Two `toolmint serve` replicas share one real Redis. It needs `redis-server` on the PATH.
import { expect, test } from "vitest";
import { serveArgs, startServer } from "../mcp/fixture.js";
import { call } from "../mcp/json-rpc.js";
import { depot, object, string } from "../support/depot.js";
import { freePort } from "./processes.js";
import { startRedis } from "./redis-server.js";

const SETUP = {
  spec: { paths: { "/bin": { get: { returns: object({ label: string }) }, post: {} } } },
  tools: { read: { cache: { ttl: "1m" } }, write: { operation: "POST /bin", output: "none", maxCalls: 3 } },
};

test("replicas share runs, the cache and an audit file, and deny guarded calls without Redis", async () => {
  const { project, api } = await depot(SETUP);
  const redis = await startRedis();
  const args = serveArgs(project, "--http", "0", "--redis-env", "DEPOT_REDIS", "--audit", project.at("audit.jsonl"));
  const replicas = await Promise.all([1, 2].map(() => startServer(args, { DEPOT_REDIS: redis.url })));
  const on = async (replica, tool, run = "a") =>
    (await call(replicas[replica].url, tool, {}, { "toolmint-run": run })).result;
  const sent = () => api.requests.splice(0).map(({ method }) => method);

  api.reply({ json: { label: "bolts" } });
  await on(0, "read");
  await on(1, "read");
  expect(sent()).toEqual(["GET"]);

  api.reply({ json: { label: "nuts" } });
  const results = await Promise.all(Array.from({ length: 200 }, (_, index) => on(index % 2, "write")));
  expect(results.filter(({ isError }) => !isError)).toHaveLength(3);
  expect(sent()).toEqual(["POST", "POST", "POST"]);

  expect((await on(1, "read")).content[0].text).toContain("nuts");
  api.reply({ json: { label: "pins" } });
  await on(0, "write", "b");
  expect((await on(1, "read")).content[0].text).toContain("pins");
  expect(sent()).toEqual(["GET", "POST", "GET"]);

  redis.server.kill("SIGKILL");
  expect((await on(0, "write", "c"))._meta["toolmint/error"].kind).toBe("denied");
  expect(sent()).toEqual([]);

  for (const { child } of replicas) child.kill("SIGTERM");
  for (const { exited } of replicas) expect(await exited).toEqual([0, null]);
  expect(project.read("audit.jsonl").trim().split("\n").map(JSON.parse)).toHaveLength(206);
});

test("a Redis that cannot be reached stops the start, and its password is not shown", async () => {
  const args = serveArgs((await depot(SETUP)).project, "--http", "0", "--redis-env", "DEPOT_REDIS");
  for (const url of [`redis://:dummy-password@127.0.0.1:${await freePort()}`, "dummy-password"]) {
    const { message } = await startServer(args, { DEPOT_REDIS: url }).catch((error) => error);
    expect(message).toContain("Cannot connect to the Redis");
    expect(message).not.toContain("dummy-password");
  }
});
