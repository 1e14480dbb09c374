import { diff, review, tighten } from "toolmint";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { inRun, LIST, linesOf, mail, refund, refundFrom, shop, TOKEN, whitelistWith } from "./shop.js";

/** Tightens in place, and demands that nothing is wider and no source is warned of. */
async function tightened(project, file = "runs.jsonl") {
  const { config } = project;
  const result = await tighten({ config, files: [project.at(file)], write: true });
  expect(result.diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  const { changes } = await diff({ config, base: project.at("toolmint.lock.json") });
  expect(changes.filter(({ direction }) => direction === "wider")).toEqual([]);
  const { findings } = await review({ config });
  expect(findings.filter(({ rule, severity }) => rule === "loose-source" && severity !== "note")).toEqual([]);
  const text = project.read("toolmint.yaml");
  const about = (name) => result.proposals.filter(({ tool }) => tool === name);
  return { ...result, text, about, tools: parse(text, { merge: true }).apis.shop.tools };
}

/** The same run many times, each with its own amount. */
const repeated = (entries, count) =>
  Array.from({ length: count }, (_, run) =>
    entries.map((entry) => ({
      ...entry,
      run: `r${run}`,
      ...(entry.input?.amount && { input: { ...entry.input, amount: 1 + (run % 65) } }),
    })),
  ).flat();

const HEAD = `apis:
  shop:
    spec: spec.json
    baseUrl: http://127.0.0.1:1
    auth: { bearer: { value: ${TOKEN} } }
`;
const READ = "      list_orders: { operation: listOrders, output: [id, email, note] }\n";

test("it learns the sources that the runs used, and none that is loose or an echo", async () => {
  const project = await shop();
  await project.record(async (toolset) => {
    for (const id of ["a", "b", "c"]) {
      const userText = "Write to kim@example.com about https://example.com/a, and make it sesame-1";
      const written = [
        mail("kim@example.com", "See https://example.com/a"),
        ["set_password", { password: "sesame-1" }],
      ];
      await inRun(
        toolset,
        { id, userText },
        LIST,
        ["get_order", { id: "o1" }],
        refund("o1"),
        mail("o2@example.com"),
        ...written,
      );
    }
    const declined = [...refund("w1"), { declined: true }];
    await inRun(toolset, "d", mail("x@example.com"), mail("x@example.com"), declined);
  });
  const before = project.read("toolmint.yaml");
  expect(await tighten({ config: project.config, files: [project.at("runs.jsonl")] })).toMatchObject({
    written: false,
  });
  expect(project.read("toolmint.yaml")).toBe(before);

  const { tools, about, learnt, heldOut, uncalled } = await tightened(project);
  expect(tools.refund).toMatchObject({
    input: [{ order_id: { from: "list_orders.id" } }, "amount", "reason"],
    unvouched: "ask",
  });
  expect(about("refund")[0].evidence).toBe("3 of 3 values came from `list_orders.id`.");
  expect(tools.put_order.input).toEqual(["note", { "path.id": { from: "$user" } }]);
  expect(tools.send_mail.input).toEqual([
    { to: { from: ["$user", "list_orders.email"] } },
    { cc: { from: "$user", required: false } },
    { body: { linksFrom: "$user" } },
  ]);
  expect(about("send_mail")[0].evidence).toContain("2 had no source that is safe to name");
  expect(about("set_password")[0].evidence).toBe("3 of 3 values came from `$user`.");
  expect([learnt, heldOut]).toEqual([
    { runs: 4, interrupted: 1 },
    { runs: 4, interrupted: 1 },
  ]);
  expect(uncalled).toContain("get_logo");
  expect(tools.get_logo).toBeDefined();
  expect((await tightened(project)).proposals).toEqual([]);
});

test("a source that only one run used counts against the runs that it did not learn from", async () => {
  const project = await shop();
  await project.record(async (toolset) => {
    for (const id of ["a", "b", "c"]) await inRun(toolset, id, LIST, refund("o1"));
    await inRun(toolset, { id: "d", userText: "Refund o7" }, refund("o7"));
  });
  expect(await tightened(project)).toMatchObject({ learnt: { interrupted: 0 }, heldOut: { runs: 4, interrupted: 1 } });
});

test("with enough runs it caps, bounds and removes, and keeps comments and layout", async () => {
  const project = await shop(
    `# The shop's agent.
${HEAD}    tools:
      list_orders:
        operation: listOrders
        input: [q] # to search
        output: [id, email, note]

      get_logo:
        operation: getLogo
        # For letters.
        output: all

      # Money.
      refund:
        operation: refund
        input: all # for now
        output: [id]   # no more
        # maxChars: 100

      send_mail: {operation: sendMail, input: {cc: , body: {maxLength: 900}}, output: none}
      void: { operation: void, output: none, internal: true }
`.replaceAll("\n", "\r\n"),
  );
  const run = await project.record((toolset) =>
    inRun(toolset, { userText: "Hi" }, LIST, refund("o1"), mail("o1@example.com")),
  );
  project.write("few.jsonl", linesOf(repeated(run, 299)));
  const few = await tighten({ config: project.config, files: [project.at("few.jsonl")] });
  expect(few.proposals.filter(({ remove }) => remove)).toEqual([]);

  project.write("runs.jsonl", linesOf(repeated(run, 300)));
  const { text, heldOut } = await tightened(project);
  expect(text).toBe(
    `# The shop's agent.
${HEAD}    tools:
      list_orders:
        operation: listOrders
        input: [] # to search
        output: [id, email, note]

      # Money.
      refund:
        operation: refund
        input: # for now
          - order_id: { from: list_orders.id }
          - amount: { minimum: 0, maximum: 200 }
        output: [id]   # no more
        unvouched: ask
        maxCalls: 3
        maxTotal: { amount: 200 }
        # maxChars: 100

      send_mail: {operation: sendMail, input: {body: {maxLength: 900, linksFrom: $user}, to: { from: list_orders.email }}, output: none, unvouched: ask, maxCalls: 3}
      void: { operation: void, output: none, internal: true }
`.replaceAll("\n", "\r\n"),
  );
  expect(heldOut).toEqual({ runs: 300, interrupted: 0 });
});

test("a rule on a nested field keeps the fields beside it", async () => {
  const project = await shop(`${HEAD}    tools:
${READ}      fill_cart:
        operation: fillCart
        input:
          - body
        output: none
`);
  const lines = [{ sku_id: "o1", count: 2, gift: true }];
  await project.record((toolset) => inRun(toolset, "r", LIST, ["fill_cart", { lines }]));
  const { tools } = await tightened(project);
  expect(tools.fill_cart.input).toEqual([{ "lines.sku_id": { from: "list_orders.id" } }, "lines.count", "lines.gift"]);
  expect(await project.replayUnder()).toEqual([]);
});

test("it edits no entry that others share, and says so", async () => {
  const shared = { ...whitelistWith().apis.shop, tools: { send_mail: { operation: "sendMail", output: "none" } } };
  const project = await shop(
    `x-base: &base { operation: refund, input: [reason], output: none }
apis:
  shop:
    extends: shared.yaml
    tools:
${READ}      refund:
        <<: *base
      first: &twin { operation: refund, output: none }
      second: *twin
      third: &lent { operation: refund, output: none }
      inner: { <<: *lent, internal: true }
      send_mail: inherit
`,
    { "shared.yaml": shared },
  );
  const sharedText = project.read("shared.yaml");
  const args = { order_id: "o1", amount: 1 };
  await project.record((toolset) =>
    inRun(toolset, { userText: "o9" }, LIST, refund("o1"), ["first", args], ["second", { ...args, order_id: "o9" }]),
  );
  const { text, tools, about } = await tightened(project);
  expect(text).toContain("x-base: &base { operation: refund, input: [reason], output: none }\n");
  expect(tools.refund.input).toEqual(["reason", { order_id: { from: "list_orders.id" } }]);
  expect(about("third")[0].left).toContain("anchor");
  expect(tools.third).toEqual({ operation: "refund", output: "none" });
  expect(tools.first.input).toEqual([{ order_id: { from: "list_orders.id" } }]);
  expect(tools.second.input).toEqual([{ order_id: { from: "$user" } }]);
  expect(about("send_mail")[0].left).toContain("inherited");
  expect(project.read("shared.yaml")).toBe(sharedText);
});

test("it turns no refusal into a question, respects a waiver, and adds no need of a run", async () => {
  const project = await shop(
    whitelistWith({
      send_mail: { input: { to: { from: "list_orders.email" }, cc: null } },
      refund: { waive: { "steerable-input": "Any order may be refunded." } },
    }),
  );
  await project.record(async (toolset) => {
    await inRun(toolset, "r", LIST, refund("o1"), [
      "send_mail",
      { to: "o1@example.com", cc: ["o2@example.com"], body: "a.com" },
    ]);
    await toolset.call("set_password", { password: "sesame" });
  });
  const { tools, about } = await tightened(project);
  expect(tools.send_mail).not.toHaveProperty("unvouched");
  expect(tools.send_mail.input.cc).toEqual({ from: "list_orders.email", required: false });
  expect(about("send_mail")[0]).toMatchObject({ input: ["body"], left: expect.stringContaining("refuses") });
  expect([...about("refund"), ...about("set_password")]).toEqual([]);
});

test("an audit file teaches all but the sources", async () => {
  const project = await shop(whitelistWith(refundFrom("get_order.id", { unvouched: "ask" })));
  const audit = [];
  await project.record((toolset) => inRun(toolset, "r", refund("o1"), mail("x")), {
    onAudit: (each) => audit.push(each),
  });
  project.write("audit.jsonl", linesOf(repeated(audit, 300)));
  const { tools, diagnostics } = await tightened(project, "audit.jsonl");
  expect(Object.keys(tools)).toEqual(["get_order", "refund", "send_mail"]);
  expect(tools.send_mail).toMatchObject({ input: ["to", "body"], maxCalls: 3 });
  expect(diagnostics).toMatchObject([{ message: expect.stringContaining("no source is proposed") }]);
});

test("another agent's recording changes nothing", async () => {
  const project = await shop();
  const [call] = await project.record((toolset) => inRun(toolset, "r", LIST));
  project.write("runs.jsonl", linesOf(repeated([{ ...call, tool: "other" }], 300)));
  const before = project.read("toolmint.yaml");
  const { code, stderr } = await project.toolmint("tighten", "runs.jsonl", "--write");
  expect([code, project.read("toolmint.yaml")]).toEqual([1, before]);
  expect(stderr).toContain("Are they another agent's?");
});
