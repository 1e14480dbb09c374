// Which run a request is in, over HTTP.
import { sharedToken } from "toolmint/mcp";
import { createToolset, defineTool } from "toolmint/runtime";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { depot } from "../support/depot.js";
import { embedded, OFFICE, palletDepot } from "./fixture.js";
import { call, namesAt } from "./json-rpc.js";

/** How many of two moves are sent, after the lookup that they require. */
async function moves(url, api, headers, meta) {
  await call(url, "get_pallet", { id: 7 }, headers, meta);
  for (const bay of ["B1", "B2"]) await call(url, "move_pallet", { id: 7, bay }, headers, meta);
  return api.requests.splice(0).filter(({ method }) => method === "PATCH").length;
}

test("the header and _meta name the same run, which lasts across requests", async () => {
  const { toolset, api } = await palletDepot();
  const url = await embedded(toolset);
  expect(await namesAt(url, { "toolmint-run": "a" })).toContain("move_pallet");
  expect(await moves(url, api, { "toolmint-run": "a" })).toBe(1);
  expect(await moves(url, api, {}, { "toolmint/run": "a" })).toBe(0);
  expect(await moves(url, api, {}, { "toolmint/run": "b" })).toBe(1);
});

test("a request that names no run is in its caller's, whatever its arguments and however its token is written", async () => {
  const { toolset, api } = await palletDepot();
  const open = await embedded(toolset);
  expect(await namesAt(open)).toContain("move_pallet");
  expect([await moves(open, api), await moves(open, api, { authorization: "Bearer new" })]).toEqual([1, 0]);
  await call(open, "move_pallet", { id: 7, bay: "B3", _meta: { "toolmint/run": "fresh" } });
  await call(open, "move_pallet", { id: 7, bay: "B3", "toolmint/run": "fresh" });
  expect(api.requests).toEqual([]);
  expect(await moves(await embedded(toolset, { context: { site: "south" } }), api)).toBe(1);

  const token = "dummy-token-of-some-length";
  const shared = await embedded(toolset, { authenticate: sharedToken(token) });
  const bearing = (scheme) => moves(shared, api, { authorization: `${scheme} ${token}` });
  expect([await bearing("Bearer"), await bearing("bearer")]).toEqual([1, 0]);

  const authenticate = ({ headers }) => ({ id: headers.get("x-user") ?? undefined, context: { trace: Math.random() } });
  const url = await embedded(toolset, { authenticate });
  const as = (user) => moves(url, api, user && { "x-user": user });
  expect([await as("ann"), await as("ann"), await as("bo"), await as(undefined)]).toEqual([1, 0, 1, 0]);
});

test("toolmint/user vouches for the user's words, in that run alone", async () => {
  const { toolset, api } = await depot(OFFICE);
  const url = await embedded(toolset);
  const mail = async (to, meta) => (await call(url, "mail", { to }, {}, meta)).result.isError ?? false;
  const said = { "toolmint/run": "a", "toolmint/user": ["Hello.", "Write to kim@office.example."] };
  expect(await mail("kim@office.example", said)).toBe(false);
  expect(await mail("kim@office.example", { "toolmint/run": "a" })).toBe(false);
  expect(await mail("bo@other.example", said)).toBe(true);
  expect(await mail("kim@office.example", { "toolmint/run": "b" })).toBe(true);
  expect(await mail("kim@office.example")).toBe(true);
  expect(api.requests).toHaveLength(2);
});

test("toolmint/user is refused if it is no list of texts, has no run, or comes from a client that may not approve", async () => {
  const { toolset, api } = await depot(OFFICE);
  const to = "kim@office.example";
  for (const [options, texts, reason] of [
    [{}, to, "list of strings"],
    [{}, [to, { text: to }], "list of strings"],
    [{ authenticate: () => ({}) }, [to], "needs a run"],
    [{ approver: "toolset" }, [to], "does not take"],
  ]) {
    const { error } = await call(await embedded(toolset, options), "mail", { to }, {}, { "toolmint/user": texts });
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining(reason) });
  }
  expect(api.requests).toEqual([]);
});

test("a name that cannot be used is refused", async () => {
  const { toolset, api } = await palletDepot();
  const url = await embedded(toolset);
  for (const [headers, name] of [
    [{}, 7],
    [{}, ""],
    [{}, "r".repeat(201)],
    [{ "toolmint-run": "a" }, "b"],
  ]) {
    expect((await call(url, "get_pallet", { id: 7 }, headers, { "toolmint/run": name })).error.code).toBe(-32602);
  }
  expect(api.requests).toEqual([]);
});

test("a run belongs to its caller: by id, or else by token and context", async () => {
  const audited = [];
  const { toolset, api } = await palletDepot({ onAudit: ({ caller, run }) => audited.push([caller, run]) });
  const url = await embedded(toolset, { authenticate: (request) => JSON.parse(request.headers.get("x-caller")) });
  const as = (caller, authorization = "Bearer one") =>
    moves(url, api, { "toolmint-run": "same", "x-caller": JSON.stringify(caller), authorization });
  expect([await as({}), await as({}), await as({}, "Bearer two"), await as({ context: { site: "south" } })]).toEqual([
    1, 0, 1, 1,
  ]);
  expect([await as({ id: "ann" }), await as({ id: "ann" }, "Bearer renewed"), await as({ id: "bo" })]).toEqual([
    1, 0, 1,
  ]);
  expect(audited.at(-1)).toEqual(["bo", "same"]);
  expect(JSON.stringify(audited)).not.toContain("Bearer");
});

test("callers that differ only inside an object need an id", async () => {
  const { toolset } = await palletDepot();
  let context;
  const url = await embedded(toolset, { authenticate: () => ({ context }) });
  const inRun = () => call(url, "get_pallet", { id: 7 }, { "toolmint-run": "a" });
  for (context of [{ session: new Map() }, { user: { sessions: [new Map()] } }, { user: { token: () => "t" } }]) {
    expect((await inRun()).error.message).toContain("`id`");
    expect((await call(url, "get_pallet", { id: 7 })).result.isError).toBeUndefined();
  }
  context = { user: { name: "ann", since: new Date(0) } };
  context.user.manager = context.user;
  expect((await inRun()).result.isError).toBeUndefined();
});

test("a hand-written tool does not get a fresh run with each request", async () => {
  const { generated, api } = await palletDepot();
  const relocate = defineTool({
    name: "relocate",
    description: "Look up a pallet, and move it.",
    input: z.object({}),
    async execute(_, options) {
      await generated.getPallet.call({ id: 7 }, options);
      return generated.movePallet.call({ id: 7, bay: "B2" }, options);
    },
  });
  const toolset = createToolset([...generated.tools, relocate]);
  onTestFinished(() => toolset.close());
  const url = await embedded(toolset, { authenticate: () => ({}) });
  for (const [headers, sent] of [
    [{}, 0],
    [{ "toolmint-run": "a" }, 1],
  ]) {
    for (const _ of [1, 2, 3]) await call(url, "relocate", {}, headers);
    expect(api.requests.splice(0).filter(({ method }) => method === "PATCH")).toHaveLength(sent);
  }
});
