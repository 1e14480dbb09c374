// Many users against a faulty API. `npm test` runs it short, and `npm run soak` in full.
import { once } from "node:events";
import http from "node:http";
import v8 from "node:v8";
import vm from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { bearer, outcome, secured, write } from "../support/calls.js";
import { depot } from "../support/depot.js";

const IS_FULL = import.meta.env.MODE === "soak";
const CALLS = IS_FULL ? 100_000 : 2000;
const [AT_ONCE, USERS, STAGES] = [64, 50, 5];
const SIZE_LIMIT = 20_000;

/** Park and Miller's generator. */
function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

const FAULTS = {
  reset: (response) => response.destroy(),
  stall: () => {},
  truncated: (response) => response.writeHead(200, { "content-length": 99 }).write("[", () => response.destroy()),
  oversized: (response) => response.end(" ".repeat(SIZE_LIMIT + 1)),
  throttled: (response) => response.writeHead(429, { "retry-after": "0.01" }).end(),
  broken: (response) => response.writeHead(500).end(),
  unavailable: (response) => response.writeHead(503).end(),
};

/** It answers with the caller's name, and counts arrivals of each write in a fixed space. */
async function faultyApi() {
  const random = seeded(2);
  const api = { writes: new Uint8Array(CALLS), keyChanges: 0, sockets: 0, injected: {} };
  const keys = new Uint32Array(CALLS);
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (body) {
      const { count } = JSON.parse(body);
      const key = Number.parseInt(request.headers.key?.slice(0, 8), 16);
      if (Number.isNaN(key)) api.writes[count]++;
      else if (keys[count] && keys[count] !== key) api.keyChanges++;
      keys[count] = key;
    }
    // A write in doubt keeps its API's reads out of the cache, so the early ones are spared.
    const isSpared = body && JSON.parse(body).count < CALLS / 2;
    const fault = isSpared ? undefined : Object.keys(FAULTS)[random(140)];
    if (fault) api.injected[fault] = (api.injected[fault] ?? 0) + 1;
    if (fault) return FAULTS[fault](response);
    const user = request.headers.authorization.split("-").at(-1);
    response.setHeader("content-type", "application/json").end(JSON.stringify([{ id: user, state: request.url }]));
  });
  server.on("connection", (socket) => {
    api.sockets++;
    socket.on("close", () => api.sockets--);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(api, { origin: `http://127.0.0.1:${server.address().port}` });
}

function heapMegabytes() {
  v8.setFlagsFromString("--expose-gc");
  vm.runInNewContext("gc")();
  return Math.round(process.memoryUsage().heapUsed / 2 ** 20);
}

test(`${CALLS} calls: no throw, hang, repeated write, mixed-up user or leak`, { timeout: 600_000 }, async () => {
  const api = await faultyApi();
  const tools = { t: {}, cached: { cache: { ttl: "1m" } }, write, keyed: { ...write, idempotencyKey: "Key" } };
  const settings = {
    baseUrl: api.origin,
    timeout: "1s",
    maxResponseBytes: SIZE_LIMIT,
    auth: { bearer: { context: "token" } },
  };
  const { toolset } = await depot({ spec: secured({ bearer }), api: settings, tools }, { onEvent: undefined });
  const random = seeded(1);
  const { signal } = new AbortController();
  const [outcomes, stages] = [{}, []];
  let [started, wrongAnswers] = [0, 0];

  async function worker(until) {
    while (started < until) {
      const [count, user, zone] = [started++, `${random(USERS)}`, `${random(2)}`];
      // The first stage only reads, so that there are hits however slow the machine is.
      const written = count >= CALLS / STAGES ? ["write", "keyed"][random(100)] : undefined;
      const name = written ?? ["t", "cached"][random(2)];
      const isRead = name === "t" || name === "cached";
      const result = await toolset.call(name, isRead ? { zone } : { count }, {
        context: { token: `token-of-${user}` },
        signal,
      });
      const kind = result.cached ? "hit" : outcome(result);
      outcomes[kind] = (outcomes[kind] ?? 0) + 1;
      const url = isRead ? `/bins?zone=${zone}` : "/bins";
      if (result.ok && (result.data[0].id !== user || result.data[0].state !== url)) wrongAnswers++;
    }
  }
  for (let stage = 1; stage <= STAGES; stage++) {
    const until = (CALLS * stage) / STAGES;
    await Promise.all(Array.from({ length: AT_ONCE }, () => worker(until)));
    stages.push({ calls: until, heapMb: heapMegabytes(), sockets: api.sockets });
  }
  if (IS_FULL) console.log({ outcomes, injected: api.injected, stages });

  expect(Object.keys(api.injected).sort()).toEqual(Object.keys(FAULTS).sort());
  expect(outcomes.ok + outcomes.hit).toBeGreaterThan(CALLS * 0.8);
  expect(wrongAnswers).toBe(0);
  expect(new Set(api.writes)).toEqual(new Set([0, 1]));
  expect(api.keyChanges).toBe(0);
  expect(stages.at(-1).heapMb - stages[0].heapMb).toBeLessThan(8);
  expect(Math.max(...stages.map(({ sockets }) => sockets))).toBeLessThanOrEqual(2 * AT_ONCE);
  await toolset.close();
  await expect.poll(() => api.sockets, { timeout: 3000 }).toBe(0);
});
