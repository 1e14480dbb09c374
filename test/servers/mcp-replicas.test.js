// Two `toolmint serve` replicas share one real Redis. It needs `redis-server` and `prlimit` on the PATH.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { serveArgs, startServer } from "../mcp/fixture.js";
import { call } from "../mcp/json-rpc.js";
import { depot, object, string } from "../support/depot.js";
import { freePort } from "./processes.js";
import { connectTo, startRedis } from "./redis-server.js";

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

test("after a failover, the server finds the new primary at the same address", async () => {
  const { project } = await depot(SETUP);
  const [first, second] = [await startRedis("--repl-diskless-sync-delay", "0"), await startRedis()];
  const [old, promoted] = [await connectTo(first.url), await connectTo(second.url)];
  await promoted.replicaOf("127.0.0.1", first.port);
  let primary = first;
  const address = net.createServer((socket) =>
    pipeline(socket, net.connect(primary.port, "127.0.0.1"), socket, () => {}),
  );
  await once(address.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => address.close());
  const args = serveArgs(project, "--http", "0", "--redis-env", "DEPOT_REDIS");
  const server = await startServer(args, { DEPOT_REDIS: `redis://127.0.0.1:${address.address().port}` });
  const write = async () => (await call(server.url, "write", {}, { "toolmint-run": "a" })).result.isError ?? false;

  expect([await write(), await write()]).toEqual([false, false]);
  const counts = async () => Promise.all((await promoted.keys("*:counts")).map((key) => promoted.hVals(key)));
  await expect.poll(counts, { timeout: 20_000 }).toEqual([["2"]]);
  await promoted.sendCommand(["REPLICAOF", "NO", "ONE"]);
  await old.replicaOf("127.0.0.1", second.port);
  primary = second;
  await expect.poll(write, { timeout: 10_000 }).toBe(false);
  expect([await write(), await counts()]).toEqual([true, [["3"]]]);
  expect(server.lines.join("\n")).toContain("READONLY");
  server.child.kill("SIGTERM");
  expect(await server.exited).toEqual([0, null]);
});

test("a replica, or a cluster's node that lacks some keys, stops the start", async () => {
  const args = serveArgs((await depot(SETUP)).project, "--http", "0", "--redis-env", "DEPOT_REDIS");
  const start = ({ url }) => startServer(args, { DEPOT_REDIS: url }).catch((error) => error.message);
  const replica = await startRedis("--replicaof", "127.0.0.1", (await startRedis()).port);
  expect(await start(replica)).toMatch(/Cannot use the Redis.*READONLY/);

  const bus = ["--cluster-port", await freePort(), "--cluster-require-full-coverage", "no"];
  const node = await startRedis("--cluster-enabled", "yes", ...bus);
  const admin = await connectTo(node.url);
  await admin.clusterAddSlotsRange({ start: 0, end: 8191 });
  await expect.poll(() => admin.clusterInfo(), { timeout: 10_000 }).toContain("cluster_state:ok");
  expect(await start(node)).toMatch(/Cannot use the Redis.*CLUSTERDOWN/);
  await admin.clusterAddSlotsRange({ start: 8192, end: 16_383 });
  expect(await start(node)).toHaveProperty("url");
});

test("part of an audit record, from a crash or a full disk, spoils no replica's next one", async () => {
  const { project } = await depot(SETUP);
  project.write("audit.jsonl", '{"time":');
  const args = serveArgs(project, "--http", "0", "--audit", project.at("audit.jsonl"));
  const full = await startServer(args);
  await call(full.url, "read", {});
  const other = await startServer(args);
  const limit = (bytes) => execFileSync("prlimit", ["--pid", String(full.child.pid), `--fsize=${bytes}:`]);
  for (const next of [other, full]) {
    limit(project.read("audit.jsonl").length + 40);
    await call(full.url, "read", {});
    limit("unlimited");
    await call(next.url, "read", {});
  }
  const [crashed, ...lines] = project.read("audit.jsonl").trim().split("\n");
  expect([crashed, ...lines.map((line) => JSON.parse(line).tool)]).toEqual(['{"time":', "read", "read", "read"]);
  expect(full.lines.filter((line) => line.includes("file too large"))).toHaveLength(2);
});
