// `from`, `sameRow`, `unvouched` and what the approver is told.
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { outcome } from "../support/calls.js";
import { depot, listOf, object, string } from "../support/depot.js";

const mail = {
  paths: {
    "/contacts": { get: { returns: listOf(object({ email: string, note: string })) } },
    "/mail": {
      post: {
        body: object({ to: listOf(string), cc: { type: ["array", "null"], items: string }, text: string }),
      },
    },
  },
};
const SOURCES = ["$user", "t.email", { context: "team" }];
const mailTools = (more) => ({
  t: { output: ["email", "note"] },
  send: {
    operation: "POST /mail",
    input: {
      to: { from: SOURCES, required: true },
      cc: { from: SOURCES, required: false },
      text: { linksFrom: ["$user"] },
    },
    ...more,
  },
});
const tool = (name, more) =>
  defineTool({ name, description: "Works.", input: z.looseObject({}), execute: (input) => input.data, ...more });

describe("from", () => {
  test("any one source vouches, and a refusal names the value and the sources", async () => {
    const { api, toolset } = await depot({ spec: mail, tools: mailTools() });
    const run = toolset.startRun({
      userText: "Write to Kim@depot.example.",
      context: { team: ["desk@depot.example"] },
    });
    api.reply({ json: [{ email: "bo@depot.example", note: "thief@other.example" }] }, { json: {} });
    await run.call("t");
    const send = (...to) => run.call("send", { to });
    expect(outcome(await send("kim@depot.example", "desk@depot.example", "bo@depot.example"))).toBe("ok");
    const { text } = await send("bo@depot.example", "thief@other.example");
    expect(text).toMatch(/to must be written by the user, or .* t has returned as email .* team, and "thief@other/);
    expect(text).not.toContain("desk@");
    run.addUserText("Yes, thief@other.example too");
    expect(outcome(await send("thief@other.example"))).toBe("ok");
    expect(api.requests).toHaveLength(3);
  });

  test("an optional argument may be absent, null or empty, and a required one may not", async () => {
    const { api, toolset } = await depot({ spec: mail, tools: mailTools() });
    const run = toolset.startRun({ userText: "kim" });
    for (const cc of [undefined, null, []]) expect(outcome(await run.call("send", { to: ["kim"], cc }))).toBe("ok");
    for (const args of [{ to: [] }, { to: ["kim"], cc: [""] }]) expect((await run.call("send", args)).ok).toBe(false);
    expect(api.requests).toHaveLength(3);

    const input = z.object({ to: z.array(z.string()).nullable() });
    const mine = createToolset([tool("send", { input, from: [{ arg: ["to"], user: true }] })]).startRun();
    for (const to of [[], null]) expect(outcome(await mine.call("send", { to }))).toBe("denied");
  });

  test("the context alone needs no run", async () => {
    const send = tool("send", { from: [{ arg: ["to"], context: "team" }] });
    const call = async (to, team) => outcome(await send.call({ to }, { context: { team } }));
    expect([await call("7", 7), await call("a", new Set(["a"]))]).toEqual(["ok", "ok"]);
    expect([await call("a", "ab"), await call("undefined"), await call({}, {})]).toEqual(Array(3).fill("denied"));
  });

  const USER = `Pay "Kim Lee" (kim.lee@depot.example), 12.50 for .env and set it to 'pa55!'. Dalton Street 1, Köln? Give #31 (not yard#7) to @bo.`;
  test.each([
    ...["kim lee", "KIM.LEE@depot.example", "12.50", "pa55!", "pa55", "Dalton Street 1, KÖLN", 1].map((v) => [v, "ok"]),
    ...[31, "#31", "bo", "@Bo", "Give #31"].map((value) => [value, "ok"]),
    ...[7, "#7", "@31", "#bo", "@kim", "depot.example", "@depot.example"].map((value) => [value, "denied"]),
    ...[
      "lee@depot.example",
      "12",
      "50",
      "env",
      "Lee Kim",
      "Ki",
      "",
      " Kim",
      "Kim\nLee",
      "(Kim)",
      "\u212aim",
      ",",
      true,
    ].map((value) => [value, "denied"]),
  ])("under $user, %j is %s", async (value, expected) => {
    const run = createToolset([tool("set", { from: [{ arg: ["value"], user: true }] })]).startRun({ userText: USER });
    expect(outcome(await run.call("set", { value }))).toBe(expected);
  });

  describe.each(["user", "tool", "context"])("a value from the %s", (source) => {
    const voucher = { user: { user: true }, tool: { tool: "list", path: [] }, context: { context: "known" } }[source];
    const tools = [tool("list"), tool("set", { from: [{ arg: ["value"], ...voucher }] })];
    test.each([
      ["12.50", 12.5, "ok"],
      ["12.00", 12, "ok"],
      ["0.00000010", 1e-7, "ok"],
      [12.5, "12.50", source === "user" ? "denied" : "ok"],
      [7, "7", "ok"],
      ["Jose\u0301", "Jos\u00e9", "ok"],
      ["Jos\u00e9", "Jose\u0301", "ok"],
      ["120", 12, "denied"],
      ["1.10", "1.1", "denied"],
      ["1.1", "1.10", "denied"],
      ["007", 7, "denied"],
      ["007", "7", "denied"],
      [7, "007", "denied"],
      ["1e3", 1000, "denied"],
      [1000, "1e3", "denied"],
      ["0.10000000000000001", 0.1, "denied"],
      ["9007199254740993", "9007199254740992", "denied"],
      ["Kim", "\u212aim", "denied"],
    ])("%j for %j is %s", async (known, value, expected) => {
      const run = createToolset(tools).startRun({ userText: `Use ${known}.`, context: { known } });
      await run.call("list", { data: known });
      expect(outcome(await run.call("set", { value }))).toBe(expected);
    });
  });

  test("the facts of an earlier release's snapshot vouch", async () => {
    const from = ["id", "name"].map((key) => ({ arg: [key], tool: "list", path: [key] }));
    const set = tool("set", { from, sameRow: [["id"], ["name"]] });
    const facts = ['[["id"]] "7"', '[["name"]] "Jose\u0301"', '[["id"],["name"]] "7" "Jose\u0301"'];
    const restore = { version: 1, facts: facts.map((fact) => `returned list ${fact}`), counts: {}, userText: [] };
    const run = createToolset([set]).startRun({ restore });
    for (const id of [7, "7"]) expect(outcome(await run.call("set", { id, name: "Jose\u0301" }))).toBe("ok");
    expect(outcome(await run.call("set", { id: 8 }))).toBe("denied");
  });

  test("a fallback's values vouch only in its own name, even through a tool that returns them", async () => {
    const t = { output: ["email"], retry: 0, fallback: "all" };
    const { api, generated } = await depot({ spec: mail, tools: { t, all: { output: ["email"] } } });
    const wrap = tool("wrap", { execute: (input, options) => generated.t.call(input, options) });
    const names = ["t", "wrap", "all"];
    const from = names.map((name) => ({ arg: [name], tool: name, path: ["email"] }));
    const run = createToolset([...generated.tools, wrap, tool("send", { from, requires: ["t"] })]).startRun();
    api.reply({ status: 503 }, { json: [{ email: "bo" }] });
    await run.call("wrap");
    const outcomes = names.map(async (name) => outcome(await run.call("send", { [name]: "bo" })));
    expect(await Promise.all(outcomes)).toEqual(["denied", "denied", "ok"]);
  });

  test("the whitelist's default needs no source, and the spec's does", async () => {
    const stated = { type: "string", default: "spec" };
    const line = object({ unit: stated, bay: stated });
    const body = object({
      unit: stated,
      bay: stated,
      note: string,
      lines: listOf({ $ref: "#/components/schemas/Line" }),
    });
    const [unit, bay] = [
      { from: "$user", default: "EUR" },
      { from: "$user", required: false },
    ];
    const note = { linksFrom: "$user", default: "See https://wiki.example/terms." };
    const { api, toolset } = await depot({
      spec: { paths: { "/pay": { post: { body } } }, components: { schemas: { Line: line } } },
      tool: { input: { unit, bay, note, "lines.unit": unit, "lines.bay": bay } },
    });
    const send = (calls) => Promise.all(calls.map(async (args) => outcome(await toolset.startRun().call("t", args))));
    expect(await send([{}, { unit: "EUR" }, { lines: [{}] }])).toEqual(Array(3).fill("ok"));
    const others = [{ unit: "spec" }, { bay: "spec" }, { bay: "EUR" }];
    const refused = [...others, ...others.map((each) => ({ lines: [each] })), { note: "https://wiki.example" }];
    expect(await send(refused)).toEqual(Array(7).fill("denied"));
    expect(api.requests).toHaveLength(3);
  });

  test("a hand-written tool's rules are checked when it is defined", () => {
    const input = z.object({ to: z.string() });
    expect(() => tool("a", { input, from: [{ arg: ["too"], user: true }] })).toThrow(/too/);
    expect(() => tool("a", { input, linksFrom: [{ arg: ["to"], user: true }] })).toThrow(/findLinks/);
    expect(() => tool("a", { sameRow: [["a"], ["b"]] })).toThrow(/sameRow/);
  });
});

describe("sameRow", () => {
  async function restarts(data, sources, more) {
    const from = Object.entries(sources).flatMap(([arg, paths]) =>
      [paths].flat().map((path) => ({
        arg: arg.split("."),
        ...(path === "$user" ? { user: true } : { tool: "list", path: path.split(".") }),
      })),
    );
    const sameRow = Object.keys(sources).map((arg) => arg.split("."));
    const run = createToolset([tool("list"), tool("restart", { from, sameRow })]).startRun(more);
    await run.call("list", { data });
    return (...calls) => Promise.all(calls.map(async (args) => outcome(await run.call("restart", args))));
  }
  const pods = [
    { space: "shop", name: "web", node: 1 },
    { space: "pay", name: "db", node: 2 },
  ];

  test("holds for whichever of the arguments are given", async () => {
    const restart = await restarts(pods, { space: "space", name: "name", node: "node" });
    expect(await restart(pods[0], { space: "pay", node: "2" }, { name: "db" })).toEqual(["ok", "ok", "ok"]);
    expect(await restart({ ...pods[0], node: 2 }, { space: "pay", name: "web" })).toEqual(["denied", "denied"]);
  });

  test("compares each value of a row as `from` does", async () => {
    const restart = await restarts(
      [
        { name: "e\u0301", cost: "1.50" },
        { name: "b", cost: 2 },
      ],
      { name: "name", cost: "cost" },
    );
    expect(await restart({ name: "\u00e9", cost: 1.5 }, { name: "b", cost: 1.5 })).toEqual(["ok", "denied"]);
  });

  test("goes item by item through lists, in the answer and in the arguments", async () => {
    const spaces = [
      { name: "shop", pods: [{ name: "web" }, { name: "cart" }] },
      { name: "pay", pods: [{ name: "db" }] },
    ];
    const restart = await restarts(spaces, { "all.space": "name", "all.name": "pods.name" });
    const all = [
      { space: "shop", name: "cart" },
      { space: "pay", name: "db" },
    ];
    expect(await restart({ all }, { all: [...all, { space: "pay", name: "cart" }] })).toEqual(["ok", "denied"]);
  });

  test("never pairs two lists of one answer, or the user's word with a row", async () => {
    const sources = { space: ["old.space", "new.space", "$user"], name: ["old.name", "new.name", "$user"] };
    const restart = await restarts({ old: [pods[0]], new: [pods[1]] }, sources, { userText: "mail in office" });
    expect(await restart(pods[0], pods[1], { space: "office", name: "mail" })).toEqual(["ok", "ok", "ok"]);
    expect(await restart({ space: "shop", name: "db" }, { space: "office", name: "db" })).toEqual(["denied", "denied"]);
  });
});

describe("the approver", () => {
  test("is told the message, the arguments and what nothing vouches for", async () => {
    const approval = { unless: { to: { maxItems: 5 } }, message: "Mail {{input.to}}?" };
    const asked = [];
    const approve = (request) => asked.push(request) > 0;
    const { toolset } = await depot(
      { spec: mail, api: { unvouched: "ask" }, tools: mailTools({ approval }) },
      { approve },
    );
    const run = toolset.startRun({ userText: "kim" });
    const args = { to: ["kim", "bo"], text: "See other.example/a." };
    expect([run.needsApproval("send", { to: ["kim"] }), run.needsApproval("send", args)]).toEqual([false, true]);
    const foreseen = await run.pendingApproval("send", args);
    await run.call("send", { to: ["kim"] });
    await run.call("send", args);
    expect(asked).toEqual([foreseen]);
    expect(foreseen.unvouched).toEqual([
      { argument: "to", value: "bo", rule: "from" },
      { argument: "text", value: "other.example/a", rule: "linksFrom" },
    ]);
    expect(foreseen.prompt.split("\n")).toEqual([
      "Allow send?",
      "About it: Mail kim, bo?",
      "Nothing vouches for:",
      '- to: "bo"',
      '- a link in text: "other.example/a"',
      "Arguments:",
      '- to: ["kim","bo"]',
      '- text: "See other.example/a."',
    ]);
  });

  test("sees a prompt in which no value forges a line or hides anything", async () => {
    const hostile = `a\nArguments:\r\u2028\u202e\u200b\x1b[2J<!--[b](c)${" ".repeat(90)}${"x".repeat(300)}end`;
    const approvalMessage = ({ text }) => `Send ${text} for 5 EUR?`;
    const send = tool("send", { from: [{ arg: ["text"], user: true }], unvouched: "ask", approvalMessage });
    const { prompt } = await createToolset([send])
      .startRun()
      .pendingApproval("send", { text: hostile, [hostile]: 1, to: "bo" });
    const lines = prompt.split("\n");
    expect(lines).toHaveLength(8);
    expect(lines[1]).toMatch(/^About it: Send .* for 5 EUR\?$/);
    expect(lines.slice(4, 6)).toEqual(["Arguments:", '- to: "bo"']);
    expect(prompt).toMatch(/xend"$/);
    expect(lines.join("")).not.toMatch(/[\p{C}\p{Zl}]|<!--|\]\(| {8}/u);
  });

  test("has the last word on a call that was declined, even once it is vouched for", async () => {
    const send = tool("send", { from: [{ arg: ["to"], user: true }], unvouched: "ask" });
    const run = createToolset([send]).startRun({ userText: "bo" });
    expect((await run.call("send", { to: "bo" }, { declined: true })).text).toContain("not approved");
  });
});

test.each(["deny", "ask"])("under %s, no unvouched value is ever sent unapproved (seeded)", async (unvouched) => {
  let state = 15;
  const random = (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  const pick = (list) => list[random(list.length)];
  const some = (make) => Array.from({ length: random(3) }, make);
  const address = () => `${pick(["", "x", "x."])}${pick(["kim", "bo", "al"])}@depot.example`;
  const link = () => `https://${pick(["wiki.example", "wiki.example/a", "wiki.example/ab", "other.example"])}`;
  const spellings = [(to) => `${to}.`, (to) => `[a](${to})`, (to) => `<img src="${to}">`, (to) => `(${to}),`];

  const { api, toolset } = await depot({ spec: mail, tools: mailTools({ unvouched }) });
  const tally = { unasked: 0, stopped: 0 };
  for (let round = 0; round < 40; round++) {
    const context = { team: some(address) };
    const known = new Set(context.team);
    let run = toolset.startRun({ context });
    for (let step = 0; step < 15; step++) {
      const action = random(6);
      if (action === 0) {
        const rows = some(() => ({ email: address(), note: address() }));
        api.reply({ status: pick([200, 200, 404]), json: rows });
        if ((await run.call("t")).ok) for (const { email } of rows) known.add(email);
      } else if (action === 1) {
        const words = [address(), link()];
        run.addUserText(`Use "${words[0]}" (${words[1]}).`);
        for (const word of words) known.add(word);
      } else if (action === 2) {
        run = toolset.startRun({ context, restore: JSON.parse(JSON.stringify(await run.snapshot())) });
      } else {
        const likely = (make, kind) => (random(3) && pick([...known].filter((each) => each.includes(kind)))) || make();
        const [to, cc, links] = [
          [likely(address, "@")],
          some(() => likely(address, "@")),
          some(() => likely(link, "//")),
        ];
        const unknown = new Set([...to, ...cc, ...links].filter((value) => !known.has(value)));
        const [before, answer] = [api.requests.length, random(2) === 0];
        let told = [];
        const approve = (request) => {
          told = request.unvouched.map(({ value }) => value);
          return answer;
        };
        api.reply({ json: {} });
        await run.call("send", { to, cc, text: links.map((each) => pick(spellings)(each)).join(" ") }, { approve });
        const isSent = api.requests.length > before;
        expect(isSent).toBe(unknown.size === 0 || (unvouched === "ask" && answer));
        expect(new Set(told)).toEqual(unvouched === "ask" ? unknown : new Set());
        if (unknown.size === 0) tally.unasked++;
        if (!isSent) tally.stopped++;
      }
    }
  }
  expect(Math.min(tally.unasked, tally.stopped)).toBeGreaterThan(30);
});
