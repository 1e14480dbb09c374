import fs from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { diff, replay } from "toolmint";
import { defineTool } from "toolmint/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { inRun, LARGE, LIST, linesOf, mail, refund, refundFrom, shop, whitelistWith } from "./shop.js";

const GET = (id) => ["get_order", { id }];
const mailFrom = (from, more) => ({ send_mail: { input: { to: { from }, body: { linksFrom: "$user" } }, ...more } });

test("it agrees with the runtime on drawn runs, in parallel, interleaved and spread over files", async () => {
  const tight = {
    get_order: { requires: ["list_orders"] },
    get_logo: null,
    refund: {
      input: { order_id: { from: ["get_order.id", "$user"] }, amount: { maximum: 80 } },
      maxTotal: { amount: 60 },
      approval: { unless: { amount: { maximum: 30 } } },
    },
    void: { input: { serial: { from: "list_orders.serial" } }, maxCalls: 1 },
    set_password: { input: { password: { from: "$user" } }, unvouched: "ask" },
    ...mailFrom(["list_orders.email", "$user"], { unvouched: "ask", maxCalls: 2 }),
  };
  const call = fc.constantFrom(
    LIST,
    ["get_logo", {}],
    ...["o1", "o2", "gone", ".."].map(GET),
    ...[5, "40", 70, 90].flatMap((amount) => [refund("o1", amount), refund("o3", amount)]),
    ["refund", { order_id: "o1", amount: 1, reason: "Late" }],
    ["refund", { amount: 1 }],
    ["refund", "{"],
    ["put_order", { id: "export", note: "Another route for its read" }],
    ["void", `{"serial":${LARGE}}`],
    ["void", { serial: "9007199254740992" }],
    ...["sesame-1", "sesame-2"].map((password) => ["set_password", { password }]),
    ...["o1@example.com", "kim@example.com"].flatMap((to) => [mail(to), mail(to, "See https://example.com/a")]),
  );
  const turn = fc.oneof(
    fc.array(call, { minLength: 1, maxLength: 3 }),
    fc.array(call, { minLength: 1, maxLength: 1 }),
    fc.constantFrom("Refund o3, please", "kim@example.com sesame-1", "See https://example.com/a"),
  );
  const runs = fc.sample(fc.array(turn, { minLength: 6, maxLength: 12 }), { seed: 1, numRuns: 40 });

  async function playRun(toolset, turns, index) {
    const [run, verdicts] = [toolset.startRun({ id: `r${index}` }), []];
    for (const calls of turns) {
      const verdictOf = async ([tool, args]) => {
        let verdict = "ok";
        const approve = () => {
          verdict = "asks";
          return true;
        };
        const { error } = await run.call(tool, args, { approve });
        return ["denied", "invalid_input"].includes(error?.kind) ? "refused" : verdict;
      };
      if (typeof calls === "string") await run.addUserText(calls);
      else verdicts.push(...(await Promise.all(calls.map(verdictOf))));
    }
    return verdicts;
  }
  const project = await shop();
  const played = [];
  const play = async (toolset) => played.push(await Promise.all(runs.map((each, at) => playRun(toolset, each, at))));
  const entries = await project.record(play);
  expect(await project.replayUnder()).toEqual([]);
  project.write("toolmint.yaml", whitelistWith(tight));
  await project.record(play, { file: "tight.jsonl" });

  const [before, after] = played;
  const expected = after.flatMap((verdicts, run) =>
    verdicts.flatMap((now, at) => (now === before[run][at] ? [] : `r${run} ${at} ${now}`)),
  );
  const files = [2, 0, 1].map((part) => {
    project.write(`${part}.jsonl`, linesOf(entries.filter((_, at) => at % 3 === part)));
    return project.at(`${part}.jsonl`);
  });
  const changes = await project.replayUnder(undefined, { files });
  expect(changes.map((line) => line.replace(/ \w+$/, "")).sort()).toEqual(expected.sort());
  expect(new Set(changes.map((line) => line.split(" ")[3]))).toEqual(
    new Set(["allow", "input", "requires", "from", "linksFrom", "maxCalls", "maxTotal", "approval"]),
  );
  expect(await project.replayUnder(undefined, { files: [project.at("tight.jsonl")] })).toEqual([]);
});

test("a call that was refused has no answer, and one that was declined or cancelled spends nothing", async () => {
  const capped = { approval: true, maxCalls: 1 };
  const keys = { ...refundFrom("get_order.id"), send_mail: capped };
  const { record, replayUnder } = await shop(whitelistWith({ ...keys, get_order: { requires: ["list_orders"] } }));
  await record(async (toolset) => {
    await inRun(toolset, "a", GET("o1"), refund("o1"));
    const unsent = [{ approve: () => false }, { signal: AbortSignal.abort() }].map((how) => [...mail("x"), how]);
    await inRun(toolset, "b", ...unsent, mail("x"));
    await inRun(toolset, { id: "c", allow: ["refund"] }, LIST);
    await toolset.call(...refund("o1"));
    await toolset.call(...LIST);
  });
  expect(await replayUnder()).toEqual([]);
  expect(await replayUnder({ ...keys, list_orders: { maxCalls: 5 } })).toEqual([
    "a 0 ok null",
    "a 1 unknown from",
    "null 1 refused run",
  ]);
});

test("a field, a context key, a masked value or a start that was not recorded gives unknown", async () => {
  const { record, replayUnder } = await shop(whitelistWith({ list_orders: { output: ["status"] } }));
  await record(async (toolset) => {
    const first = await inRun(toolset, "field", LIST, refund("o1"));
    await inRun(toolset, { id: "context", context: { orders: "o1" } }, refund("o1"));
    await inRun(toolset, { id: "restored", restore: await first.snapshot() }, refund("o1"));
    await inRun(toolset, "masked", ["set_password", { password: "long-enough" }]);
    await inRun(toolset, "plain", refund("o1"));
  });
  const keys = {
    ...refundFrom(["list_orders.id", { context: "orders" }]),
    set_password: { input: { password: { minLength: 11 } } },
  };
  expect(await replayUnder(keys)).toEqual([
    "field 1 unknown from",
    "context 0 unknown from",
    "restored 0 unknown from",
    "masked 0 unknown input",
    "plain 0 refused from",
  ]);
});

test("a run that is restored under a new id goes on from its snapshot", async () => {
  const keys = refundFrom("list_orders.id", { maxCalls: 2 });
  const { record, replayUnder } = await shop(whitelistWith(keys));
  const entries = await record(async (toolset) => {
    const first = await inRun(toolset, "a", LIST, refund("o1"));
    await inRun(toolset, { id: "b", restore: await first.snapshot() }, refund("o3"), refund("o2"), refund("o2"));
  });
  expect(entries.slice(-3).map(({ refusedBy }) => refusedBy)).toEqual(["from", undefined, "maxCalls"]);
  expect(await replayUnder()).toEqual([]);
});

describe("under the same whitelist", () => {
  const capped = refundFrom("list_orders.id", { maxCalls: 1 });

  /** It fails each method that is named in `failing`, after doing the work of a charge. */
  function storeWith(failing) {
    const counts = {};
    const fail = (method) => (failing.delete(method) ? Promise.reject(new Error("Gone.")) : undefined);
    const add = (charges, sign) => {
      for (const { name, amount } of charges) counts[name] = String(Number(counts[name] ?? 0) + sign * amount);
    };
    return {
      take: async () => 0,
      mergeRun: async () => {},
      readRun: async () => (await fail("readRun")) ?? { facts: [], counts: { ...counts }, userText: [] },
      async chargeRun(_, charges) {
        const charged = charges.every(({ name, amount, max }) => !(Number(counts[name] ?? 0) + Number(amount) > max));
        if (charged) add(charges, 1);
        return (await fail("chargeRun")) ?? { charged, counts: { ...counts } };
      },
      refundRun: async (_, charges) => (await fail("refundRun")) ?? add(charges, -1),
    };
  }

  test.for(["chargeRun", "refundRun"])("a place that a failed %s left taken is not called free", async (method) => {
    const { record, replayUnder } = await shop(whitelistWith({ refund: { maxTotal: { amount: 10 }, approval: true } }));
    const calls = [[...refund("o1", 6), { approve: () => false }], refund("o1", 6), refund("o1", 4), refund("o1", 7)];
    const entries = await record((toolset) => inRun(toolset, "r", ...calls), {
      runStore: storeWith(new Set([method])),
    });
    expect(entries.slice(1).map(({ refusedBy }) => refusedBy)).toEqual(["maxTotal", undefined, "maxTotal"]);
    expect(await replayUnder()).toEqual(["r 1 unknown maxTotal"]);
  });

  test("parallel calls that overtook each other are not newly refused", async () => {
    const hooks = "export const wait = ({ amount }) => (amount === 1 ? globalThis.otherCallEnded : undefined);";
    const keys = { refund: { ...capped.refund, validate: "./hooks.js#wait" } };
    const { record, replayUnder } = await shop(whitelistWith(keys), { "hooks.js": hooks });
    async function overtake(run, other) {
      let end;
      vi.stubGlobal("otherCallEnded", new Promise((resolve) => (end = resolve)));
      const slow = run.call(...refund("o1", 1));
      await run.call(...other);
      end();
      return (await slow).ok;
    }
    onTestFinished(() => vi.unstubAllGlobals());
    await record(async (toolset) => {
      expect(await overtake(await inRun(toolset, "source"), LIST)).toBe(true);
      expect(await overtake(await inRun(toolset, "cap", LIST), refund("o2"))).toBe(false);
    });
    expect(await replayUnder()).toEqual(["source 0 unknown from", "cap 1 unknown maxCalls"]);
  });

  test("a run whose first lines are in no file is not newly refused, but one whose source has changed is", async () => {
    const project = await shop(whitelistWith(capped));
    const entries = await project.record((toolset) => inRun(toolset, "r", LIST, refund("o1")));
    const withoutSource = await project.replayUnder({ ...capped, list_orders: { requires: ["get_order"] } });
    expect(withoutSource).toEqual(["r 0 refused requires", "r 1 refused from"]);
    project.write("runs.jsonl", linesOf(entries.slice(1)));
    expect(await project.replayUnder(capped)).toEqual(["r 0 unknown from"]);
  });

  test("a guard's read that a person declined stays declined", async () => {
    const target = { tool: "get_order", args: { id: "order_id" } };
    const keys = { refund: { target, approval: true }, get_order: { approval: true } };
    const { record, replayUnder } = await shop(whitelistWith(keys));
    // The person is asked about the read, the refund, and the read that follows an approval.
    const answering = (...answers) => [...refund("o1"), { approve: () => answers.shift() }];
    const calls = [answering(false), answering(true, false), answering(true, true, false)];
    const entries = await record((toolset) => inRun(toolset, "r", ...calls));
    expect(entries.filter(({ role }) => !role).map(({ refusedBy }) => refusedBy)).toEqual([
      "target",
      "approval",
      "target",
    ]);
    expect(await replayUnder()).toEqual([]);
  });

  test("a guard's read counts against its cap just if it was made", async () => {
    const target = { tool: "get_order", args: { id: "order_id" } };
    const { record, replayUnder } = await shop(whitelistWith({ refund: { target }, get_order: { maxCalls: 1 } }));
    const beforeCall = ({ input }) => input.amount !== 9 && input.id !== "o2";
    await record(
      async (toolset) => {
        await inRun(toolset, "made", refund("o1", 9), GET("o1"));
        await inRun(toolset, "refused", refund("o2"), GET("o1"));
      },
      { beforeCall },
    );
    expect(await replayUnder()).toEqual([]);
  });
});

test("a target and time bounds are judged from the recorded reads, at the recorded time", async () => {
  const target = (where) => ({ refund: { target: { tool: "get_order", args: { id: "order_id" }, where } } });
  const recent = { placed_at: { value: "now-2d", match: "atLeast" } };
  const visit = (maximum) => ({ book_visit: { input: { at: { minimum: "now", maximum } } } });
  const { record, replayUnder } = await shop(whitelistWith(target(recent)));
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 400 * 86_400_000 });
  onTestFinished(() => vi.useRealTimers());
  const at = new Date(Date.now() + 7_200_000).toISOString();
  await record((toolset) =>
    inRun(toolset, "r", refund("o1"), refund("o2"), refund("gone"), ["book_visit", { at }], mail("o1@example.com")),
  );
  vi.useRealTimers();
  expect(await replayUnder({ ...target(recent), ...visit("now+3h") })).toEqual([]);
  expect(
    await replayUnder({
      ...target({ status: { value: "delivered" } }),
      ...visit("now+1h"),
      ...mailFrom("get_order.email"),
    }),
  ).toEqual(["r 1 refused target", "r 3 refused timeBounds", "r 4 refused from"]);
  const other = { refund: { target: { tool: "get_archived", args: { id: "order_id" } } } };
  expect(await replayUnder(other)).toEqual([0, 1, 2].map((call) => `r ${call} unknown target`));
});

test("a hook runs on the recorded context and reads, and reaches no API", async () => {
  const hooks = `
    import { listOrders } from "./generated/index.js";
    const over = (limit) => async ({ order_id, amount }, { team }, { tools }) => {
      const { data } = await tools.get_order({ id: order_id });
      return team === "blue" && amount > data.total * limit ? "Too much." : undefined;
    };
    export const whole = over(1), half = over(0.5);
    export const byPlan = (_, { plan }) => (plan === "free" ? "No." : undefined);
    export const direct = async () => void (await listOrders.call({}));`;
  const hooked = (name) => ({ refund: { validate: { run: `./hooks.js#${name}`, uses: ["get_order"] } } });
  const project = await shop(whitelistWith(hooked("whole")), { "hooks.js": hooks.replace(/import.*/, "") });
  const context = { team: "blue", plan: "paid" };
  await project.record((toolset) => inRun(toolset, { id: "r", context }, refund("o1", 40), refund("o1", 60)));
  expect(await project.replayUnder(hooked("half"))).toEqual(["r 1 refused validate"]);
  const unknown = ["r 0 unknown validate", "r 1 unknown validate"];
  expect(await project.replayUnder(hooked("byPlan"))).toEqual(unknown);

  const whitelist = whitelistWith({ refund: { validate: "./direct.js#direct" } });
  whitelist.apis.shop.baseUrl = project.api.origin;
  project.write("toolmint.yaml", whitelist);
  project.write("direct.js", hooks.replace("index.js", "list_orders.js"));
  expect(await project.replayUnder()).toEqual(unknown);
});

test("steps and fallbacks are judged as part of the model's call, and vouch in their own names", async () => {
  const workflows = {
    settle: { description: "Refunds.", args: { id: null }, uses: ["get_order", "refund"], run: "./flow.js#settle" },
  };
  const flow = `export async function settle({ id }, { tools }) {
    await tools.get_order({ id });
    return tools.refund({ order_id: id, amount: 50 });
  }`;
  const keys = { workflows, get_order: { fallback: "get_archived" } };
  const own = defineTool({ name: "own", description: "Own.", effect: "read", input: z.object({}), execute: () => 1 });
  const project = await shop(whitelistWith(keys), { "flow.js": flow });
  await project.record(
    (toolset) => inRun(toolset, "r", ["own"], ["settle", { id: "o1" }], refund("o1"), GET("down"), refund("down")),
    { more: [own] },
  );
  const under = (more, options) => project.replayUnder({ ...keys, ...more }, options);
  expect(await under(refundFrom("get_order.id"))).toEqual(["r 4 refused from"]);
  expect(await under(refundFrom(["get_order.id", "get_archived.id"]))).toEqual([]);
  expect(await under({ refund: { approval: true } })).toEqual([1, 2, 4].map((call) => `r ${call} asks approval`));
  expect(await under({ get_archived: { requires: ["list_orders"] } })).toEqual(["r 3 refused requires"]);

  await under({ refund: { input: { amount: { maximum: 10 } } } });
  const options = { config: project.config, files: [project.at("runs.jsonl")] };
  expect(await replay(options)).toMatchObject({
    runs: 1,
    calls: 5,
    changes: [{ call: 1, tool: "settle", step: "refund", was: "ok", now: "refused", guard: "input" }],
    diagnostics: [{ severity: "warning", message: expect.stringContaining("hand-written own") }],
  });
  expect((await replay({ ...options, tools: [own] })).diagnostics).toEqual([]);
});

test("a workflow that was stopped, and would now go on to steps that are not recorded, gives unknown", async () => {
  const settle = {
    description: "Refunds.",
    args: { id: null },
    uses: ["get_order", "refund"],
    run: "./flow.js#settle",
  };
  const flow = `export async function settle({ id }, { tools }) {
    const order = await tools.get_order({ id });
    return order.ok ? tools.refund({ order_id: id, amount: 50 }) : order;
  }`;
  const keys = {
    workflows: { settle: { ...settle, args: { id: { maxLength: 2 } } } },
    get_order: { input: { id: { pattern: "^o" } } },
  };
  const { record, replayUnder } = await shop(whitelistWith(keys), { "flow.js": flow });
  await record((toolset) => inRun(toolset, "r", ["settle", { id: "export" }], ["settle", { id: "x1" }]));
  const looser = { workflows: { settle }, refund: { input: { amount: { maximum: 10 } } } };
  expect(await replayUnder(looser)).toEqual(["r 0 unknown input", "r 1 unknown input"]);
});

test("a run that is too large to hold keeps the values that its calls need", async () => {
  const project = await shop();
  const [list, write] = await project.record((toolset) => inRun(toolset, "r", LIST, refund("o1")));
  const at = (order) => ({ order, endOrder: order + 1 });
  const rows = (page) => Array.from({ length: 1000 }, (_, row) => ({ id: `${page}-${row}`, note: "x".repeat(60) }));
  const pages = Array.from({ length: 120 }, (_, page) => ({ ...list, ...at(2 * page), data: rows(page) }));
  const writes = ["0-1", "0-1000"].map((order_id, n) => ({
    ...write,
    ...at(999 + 2 * n),
    input: { order_id, amount: 1 },
  }));
  project.write("runs.jsonl", linesOf([...pages, ...writes]));
  expect(await project.replayUnder(refundFrom("list_orders.id"))).toEqual(["r 121 refused from"]);
});

test("version 1 of the format still opens", async () => {
  const project = await shop(whitelistWith(), {
    "runs.jsonl": fs.readFileSync(new URL("fixtures/version-1.jsonl", import.meta.url)),
  });
  const target = { tool: "get_order", args: { id: "order_id" }, where: { status: { value: "delivered" } } };
  const keys = {
    ...refundFrom(["list_orders.id", { context: "orders" }], { target }),
    ...mailFrom("$user"),
    set_password: { input: { password: { from: "$user" } } },
  };
  expect(await project.replayUnder(keys)).toEqual(["a 2 refused target", "a 4 refused from", "b 1 unknown from"]);
});

describe("a file", () => {
  const user = { recording: 1, type: "user", time: "2027-01-01T00:00:00Z", order: 1, run: "r", text: "private" };
  const good = linesOf([user]);

  test("that is damaged or foreign is named with its line, and is not quoted", async () => {
    const project = await shop();
    const faults = [
      [`${good}{"recording":1,"text":"private\n${good}`, "runs.jsonl is damaged: line 2 is not JSON."],
      [`${good}\n${linesOf([{ ...user, run: 7 }])}`, "runs.jsonl is damaged: line 3 has no valid `run`."],
      [linesOf([{ ...user, recording: 2 }]), "was recorded by a newer toolmint."],
      ['{"level":"private"}\n', "is not a recording: line 1 is neither an entry nor an audit record."],
      [JSON.stringify([user], null, 2), "is not a recording: line 1 is not JSON."],
      ["private", "is not a recording"],
      [gzipSync(good), "is not a recording"],
      ["\n", "Nothing is recorded in"],
    ];
    for (const [content, message] of faults) {
      project.write("runs.jsonl", content);
      const result = await replay({ config: project.config, files: [project.at("runs.jsonl")] });
      expect(result).toMatchObject({ ok: false, diagnostics: [{ message: expect.stringContaining(message) }] });
      expect(JSON.stringify(result)).not.toContain("private");
    }
    const missing = await replay({ config: project.config, files: [project.at("none.jsonl")] });
    expect(missing.diagnostics[0].message).toMatch(/^Cannot read the recording .*none.jsonl: no such file/);
  });

  test("whose last line was cut off loses only that, with a warning", async () => {
    const project = await shop();
    await project.record((toolset) => inRun(toolset, "r", LIST, LIST));
    project.write("runs.jsonl", `\uFEFF${project.read("runs.jsonl").replace("\n", "\r\n").slice(0, -20)}`);
    const files = [project.at("runs.jsonl"), project.at("runs.jsonl")];
    expect(await replay({ config: project.config, files })).toMatchObject({
      ok: true,
      calls: 1,
      diagnostics: [{ severity: "warning", message: expect.stringContaining("was cut off") }],
    });
  });
});

test("the commands report, and only replay itself shows a recorded value", async () => {
  const project = await shop();
  const odd = "x\u001b[2J\n# @everyone\u202e";
  await project.record((toolset) => inRun(toolset, `run ${odd}`, LIST, mail(odd), mail(odd), refund("o1")));
  project.write("base.json", project.read("toolmint.lock.json"));
  project.write("toolmint.yaml", whitelistWith(mailFrom("$user", { unvouched: "ask" })));

  const text = await project.toolmint("replay", "runs.jsonl", "--fail-on", "asks");
  expect(text.code).toBe(1);
  expect(text.stdout).toMatch(/^`send_mail`: 2 calls asked about by `from`\n( {4}run "run x[ -~]*\n){2}\n[ -~]*\n$/);
  const json = await project.toolmint("replay", "runs.jsonl", "--fail-on", "refused", "--format", "json");
  expect(json.code).toBe(0);
  const change = { run: `run ${odd}`, tool: "send_mail", was: "ok", now: "asks", guard: "from" };
  expect(JSON.parse(json.stdout)).toMatchObject({
    runs: 1,
    calls: 4,
    changes: [1, 2].map((call) => ({ ...change, call })),
  });

  const { stdout } = await project.toolmint(
    "diff",
    "--base",
    "base.json",
    "--runs",
    "runs.jsonl",
    "--format",
    "markdown",
  );
  expect(stdout).toContain(
    "**This would have asked about 2 of 4 past calls.**\n\n- `send_mail`: 2 calls asked about by",
  );
  const options = { config: project.config, base: project.at("base.json") };
  expect(stdout + JSON.stringify(await diff({ ...options, runs: [project.at("runs.jsonl")] }))).not.toContain(
    "everyone",
  );
  expect((await diff({ ...options, runs: [project.at("spec.json")] })).ok).toBe(false);
});
