// Two processes serve the same runs of many users through one Redis, against a faulty API. `--mode soak` runs it long.
import { fork } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { bearer, secured, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { startRedis } from "./redis-server.js";

const IS_FULL = import.meta.env.MODE === "soak";
const CALLS = IS_FULL ? 100_000 : 4000;
const [USERS, CALLS_PER_ID, MAX_CALLS, MAX_TOTAL] = [10, 400, 3, 20];

let state = 3;
function random(below) {
  state = (state * 48_271) % 2_147_483_647;
  return state % below;
}

/** Every user has runs of the same ids. A write's `count` is its call's number. */
function callAt(count) {
  const [user, id] = [`user${random(USERS)}`, `run${Math.floor(count / CALLS_PER_ID)}`];
  // Nothing is cached while a write is in flight, so the first calls only read.
  const tool = ["t", "cached", "write", "pay"][random(count < CALLS_PER_ID ? 2 : 4)];
  const bin = random(5) > 0 ? user : `user${random(USERS)}`;
  const args = tool === "t" || tool === "cached" ? {} : { bin, count, lines: [{ count: 1 + random(9) }] };
  return { callId: `${count}`, user, id, tool, args };
}

test(`${CALLS} calls in two processes: no cap passed, no token crossed, all audited`, {
  timeout: 600_000,
}, async () => {
  const input = { bin: { from: "t.id", required: true }, count: {}, lines: {} };
  const tools = {
    t: { output: ["id"] },
    cached: { output: ["id"], cache: { ttl: "1m" } },
    write: { ...write, input, maxCalls: MAX_CALLS, approval: true },
    pay: { ...write, input, maxTotal: { "lines.count": MAX_TOTAL } },
  };
  const { api, project } = await depot({
    spec: secured({ bearer }),
    api: { auth: { bearer: { context: "token" } } },
    tools,
  });
  const userOf = ({ headers }) => headers.authorization.split("-").at(-1);
  const calls = Array.from({ length: CALLS }, (_, count) => callAt(count));
  api.reply((request, response) => {
    // A write in doubt keeps its API's reads out of the cache, so the early ones are spared.
    const isSpared = request.method === "POST" && JSON.parse(request.body).count < CALLS / 2;
    const fault = isSpared ? undefined : random(60);
    if (fault === 0) return void response.destroy();
    return fault === 1 ? { status: 500 } : { json: [{ id: userOf(request) }] };
  });

  const { url } = await startRedis();
  const reports = await Promise.all(
    [0, 1].map(async (half) => {
      const child = fork(new URL("redis-soak-agent.js", import.meta.url), [project.at("bundle-0.mjs"), url], {
        execArgv: [],
      });
      onTestFinished(() => child.kill());
      await once(child, "message");
      child.send(calls.filter((_, count) => count % 2 === half));
      return (await once(child, "message"))[0];
    }),
  );

  const used = { write: new Map(), pay: new Map() };
  const writes = api.requests.filter(({ method }) => method === "POST");
  const crossed = writes.filter((request) => {
    const { bin, count, lines } = JSON.parse(request.body);
    const { user, id, tool } = calls[count];
    used[tool].set(`${user} ${id}`, (used[tool].get(`${user} ${id}`) ?? 0) + (tool === "pay" ? lines[0].count : 1));
    return userOf(request) !== user || bin !== user;
  });
  expect(crossed).toEqual([]);
  expect(new Set(writes.map(({ body }) => body)).size).toBe(writes.length);
  expect(Math.max(...used.write.values())).toBe(MAX_CALLS);
  expect(Math.max(...used.pay.values())).toBe(MAX_TOTAL);

  const results = reports.flatMap((report) => report.results).filter(({ ok }) => ok);
  expect(results.length).toBeGreaterThan(CALLS / 2);
  expect(results.some(({ cached }) => cached)).toBe(true);
  expect(results.filter(({ callId, data }) => data[0].id !== calls[callId].user)).toEqual([]);

  const audited = reports.flatMap((report) => report.audited).sort((a, b) => a.callId - b.callId);
  expect(audited.map(({ callId, caller, run, tool }) => `${callId} ${caller} ${run} ${tool}`)).toEqual(
    calls.map(({ callId, user, id, tool }) => `${callId} ${user} ${id} ${tool}`),
  );
  expect(audited.filter((record) => JSON.stringify(record).includes("token-of"))).toEqual([]);
  if (IS_FULL) {
    const refused = {};
    for (const { refusedBy = "none" } of audited) refused[refusedBy] = (refused[refusedBy] ?? 0) + 1;
    console.log({ writes: writes.length, hits: results.filter(({ cached }) => cached).length, refused });
  }
});
