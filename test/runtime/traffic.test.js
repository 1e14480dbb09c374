// Concurrency, rate limits, and the pause that an API asks for.
import { setTimeout as sleep } from "node:timers/promises";
import { createToolset } from "toolmint/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bearer, bins, held, outcome, secured, stall, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const outcomes = async (pending) => (await Promise.all(pending)).map(outcome);
const byToken = { spec: secured({ bearer }), auth: { bearer: { context: "token" } } };
const as = (token) => ({ context: { token } });

describe("concurrency", () => {
  test.each([
    [undefined, 256],
    [3, 3],
  ])("with %s, %i requests are in flight and the rest follow", async (concurrency, most) => {
    const { api, call } = await depot({ spec: bins, api: { concurrency } });
    const gate = held({ json: [] });
    api.reply(gate.reply);
    const pending = times(most + 20, () => call({}));
    await vi.waitFor(() => expect(api.requests).toHaveLength(most), 5000);
    await sleep(30);
    expect(api.requests).toHaveLength(most);
    gate.release();
    expect(await outcomes(pending)).toEqual(Array(most + 20).fill("ok"));
  });

  test("a write that never left the queue is not in doubt, and its place is not lost", async () => {
    const tools = { t: {}, write: { ...write, timeout: "100ms" }, patient: write };
    const { api, call, toolset } = await depot({ spec: bins, api: { concurrency: 1 }, tools });
    const gate = held({ json: [] });
    api.reply(gate.reply);
    const first = call({});
    await gate.arrived;
    const queued = [toolset.call("write", {}), toolset.call("patient", {}, { signal: AbortSignal.timeout(20) })];
    expect(await outcomes(queued)).toEqual(["timeout", "cancelled"]);
    gate.release();
    expect(await outcomes([first, call({})])).toEqual(["ok", "ok"]);
    expect(api.requests.map(({ method }) => method)).toEqual(["GET", "GET"]);
  });

  test.each([
    ["credential", byToken.auth, (user, index) => ({ token: user, request: index })],
    ["context", { bearer: { value: "service" } }, (user) => ({ user: { id: user } })],
  ])("users who differ by %s take turns", async (_, auth, contextOf) => {
    const { api, call } = await depot({ spec: byToken.spec, api: { auth, concurrency: 1 } });
    const users = [...Array(20).fill("ann"), "bob"];
    await Promise.all(users.map((zone, index) => call({ zone }, { context: contextOf(zone, index) })));
    expect(api.requests.findIndex(({ url }) => url.endsWith("bob"))).toBe(2);
  });
});

describe("rateLimit", () => {
  test("a call waits if its deadline allows, and users take turns", async () => {
    const { api, call } = await depot({
      spec: byToken.spec,
      api: { auth: byToken.auth, rateLimit: "3/s", timeout: "1900ms" },
    });
    const burst = times(12, () => call({}, as("ann")));
    await burst[0];
    const results = await outcomes([...burst, call({}, as("bob"))]);
    expect(results.at(-1)).toBe("ok");
    expect(results.filter((kind) => kind === "rate_limited")).toHaveLength(7);
    expect(api.requests).toHaveLength(6);
  });

  test("a tool's limit is its own, the API's covers them all, and a retry counts", async () => {
    const tools = { t: {}, write: { ...write, rateLimit: "1/h" } };
    const { api, call, toolset } = await depot({ spec: bins, api: { rateLimit: "3/m", concurrency: 1 }, tools });
    expect(outcome(await toolset.call("write", {}))).toBe("ok");
    const refused = await toolset.call("write", {});
    expect(refused.error).toMatchObject({ kind: "rate_limited", retryable: true });
    expect(refused.text).toMatch(/was not sent. Retry after 3\d{3} seconds/);
    api.reply({ status: 502 }, { json: [] });
    expect([outcome(await call({})), outcome(await call({}))]).toEqual(["ok", "rate_limited"]);
    expect(api.requests).toHaveLength(3);
  });

  test("a call that waits for its tool's limit keeps no other tool out, and can be cancelled", async () => {
    const tools = { t: {}, slow: { rateLimit: "1/m", timeout: "2m" } };
    const { call, toolset } = await depot({ spec: bins, api: { concurrency: 1 }, tools });
    await toolset.call("slow", {});
    const controller = new AbortController();
    const waiting = times(2, () => toolset.call("slow", {}, { signal: controller.signal }));
    expect(outcome(await call({}))).toBe("ok");
    controller.abort();
    expect(await outcomes(waiting)).toEqual(["cancelled", "cancelled"]);
  });

  test("toolsets with one store share the limit, and send nothing when it is down", async () => {
    const taken = new Map();
    const take = vi.fn(async (key, { calls, perMs }) =>
      taken.set(key, (taken.get(key) ?? 0) + 1).get(key) > calls ? perMs : 0,
    );
    const options = { runStore: { take } };
    const { api, call, generated } = await depot({ spec: bins, tool: write, api: { rateLimit: "1/m" } }, options);
    const replica = createToolset(generated.tools, options);
    expect([outcome(await call({})), outcome(await replica.call("t", {}))]).toEqual(["ok", "rate_limited"]);
    take.mockRejectedValue(new Error("down"));
    expect((await call({})).error).toMatchObject({ kind: "unavailable", message: expect.stringMatching(/not sent/) });
    take.mockResolvedValue(undefined);
    expect(outcome(await call({}))).toBe("unavailable");
    expect(api.requests).toHaveLength(1);
  });
});

describe("an API's Retry-After", () => {
  const pause = (seconds, status = 429) => ({ status, headers: { "retry-after": seconds } });

  test.each([429, 403])("on a %i holds that credential's calls, queued or later, and no other's", async (status) => {
    const tools = { t: {}, write };
    const { api, call, toolset } = await depot({
      spec: byToken.spec,
      api: { auth: byToken.auth, concurrency: 1 },
      tools,
    });
    api.reply(pause("60", status), { json: [] });
    expect(await outcomes(times(5, () => call({}, as("ann"))))).toEqual(Array(5).fill("rate_limited"));
    expect((await toolset.call("write", {}, as("ann"))).text).toMatch(/not sent. Retry after (59|60) seconds/);
    expect(outcome(await call({}, as("bob")))).toBe("ok");
    expect(api.requests).toHaveLength(2);
  });

  test("is waited out by a call that has the time", async () => {
    const { api, call } = await depot({ spec: bins, tool: write });
    const arrivals = [];
    api.reply(() => (arrivals.push(performance.now()) === 1 ? pause("0.2") : { json: {} }));
    expect([outcome(await call({})), outcome(await call({}))]).toEqual(["rate_limited", "ok"]);
    expect(arrivals[1] - arrivals[0]).toBeGreaterThanOrEqual(200);
  });

  test("and every limit belong to one base URL", async () => {
    const other = await mockApi();
    const settings = { baseUrl: { context: "url" }, rateLimit: "2/m", concurrency: 1 };
    const { api, call } = await depot({ spec: bins, api: settings });
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const at = (url) => call({}, { context: { url }, signal: controller.signal });
    api.reply(pause("60"), stall);
    expect(outcome(await at(api.origin))).toBe("rate_limited");
    const stalled = at(`${api.origin}/v2`);
    expect(await outcomes([at(other.origin), at(other.origin)])).toEqual(["ok", "ok"]);
    controller.abort();
    expect(outcome(await stalled)).toBe("cancelled");
  });
});

test("close waits for a write that is queued or between attempts", async () => {
  const tool = { ...write, idempotencyKey: "Key" };
  const { api, call, toolset, events } = await depot({ spec: bins, api: { concurrency: 1 }, tool });
  api.reply({ status: 502 }, { json: {} });
  const pending = [call({}), call({})];
  await vi.waitFor(() => expect(events.map(({ type }) => type)).toContain("retry"), { interval: 5 });
  await toolset.close();
  expect(api.requests).toHaveLength(3);
  expect(await outcomes(pending)).toEqual(["ok", "ok"]);
});

test("a call that its platform has dropped holds neither a place nor the fetching of a token", async () => {
  const { generated } = await depot((origin) => ({
    spec: secured({ login: { type: "oauth2", flows: { clientCredentials: { tokenUrl: origin, scopes: {} } } } }),
    api: { concurrency: 1, timeout: "300ms", auth: { login: { clientId: "app", clientSecret: "word" } } },
  }));
  const fetch = vi.fn(async (url) => Response.json(url.endsWith("/bins") ? [] : { access_token: "issued" }));
  const toolset = createToolset(generated.tools, { fetch });
  // As in a worker whose request has ended, neither its timer nor its fetch ever comes back.
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  await new Promise((stalled) => {
    fetch.mockImplementationOnce(() => new Promise(() => stalled()));
    toolset.call("t", {});
  });
  vi.useRealTimers();
  await sleep(400);
  expect(outcome(await toolset.call("t", {}))).toBe("ok");
});
