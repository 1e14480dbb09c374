// A policy's change is wider unless the new one asks all that the old one did, of any spec and any agent.
import fs from "node:fs";
import { diff, generateAll } from "toolmint";
import { expect, test } from "vitest";
import { agent, repository, tool } from "./support.js";

const POLICY = "toolmint.policy.yaml";
const NEARER = `agents/${POLICY}`;

/** Gives what the diff of the agent `a` says, from one set of policy files to another. */
async function comparer() {
  const tools = { people: tool("listPeople"), refund: tool("refund") };
  const project = repository({ "agents/a/toolmint.yaml": agent(tools), "agents/b/toolmint.yaml": agent(tools) });
  await generateAll(project);
  function write(files) {
    for (const file of [POLICY, NEARER]) fs.rmSync(project.at(file), { force: true });
    for (const [file, policy] of Object.entries(files)) project.write(file, policy);
  }
  return async (before, after) => {
    write(before);
    project.git("add", "-A");
    const base = project.git("write-tree").trim();
    write(after);
    const { changes, diagnostics } = await diff({ config: project.at("agents/a"), base });
    expect(diagnostics).toEqual([]);
    return changes;
  };
}

const directionsOf = (changes) => [...new Set(changes.map(({ direction }) => direction))].join();
const withRule = (rule) => ({ [POLICY]: rule ? { rules: { r: rule } } : {} });

const operations = (...globs) => ({ deny: { operations: globs } });
const outputs = (...globs) => ({ deny: { outputs: globs } });
const inputs = (...globs) => ({ deny: { inputs: globs } });
const requiring = (...guards) => ({ require: guards });
const on = (...globs) => ({ operations: globs, require: ["approval"] });
const over = (...globs) => ({ for: globs, require: ["approval"] });
const total = (amount) => requiring({ maxTotal: { amount } });

async function expectDirections(cases) {
  const changesBetween = await comparer();
  for (const [before, after, expected] of cases) {
    const changes = await changesBetween(withRule(before), withRule(after));
    expect.soft(directionsOf(changes), JSON.stringify([before, after])).toBe(expected);
  }
}

test("a glob that grew is no loss", () =>
  expectDirections([
    [operations("DELETE /people/{id}"), operations("DELETE /**"), "narrower"],
    [operations("DELETE /people/{id}"), operations("/people/*"), "narrower"],
    [operations("PUT /**"), operations("{PUT,DELETE} /**"), "narrower"],
    [operations("{PUT,DELETE} /**"), operations("DELETE /**", "put /**"), ""],
    [operations("listP*"), operations("list*"), "narrower"],
    [on("POST /refunds"), on("POST /**"), "narrower"],
    [outputs("ssn"), outputs("**.ssn"), "narrower"],
    [outputs("home.city"), outputs("home"), "narrower"],
    [inputs("header.x-act-as"), inputs("header.x-*"), "narrower"],
    [{ deny: { effects: ["destructive"] } }, { deny: { effects: ["write"] } }, "narrower"],
  ]));

test("one that drops anything is", () =>
  expectDirections([
    [operations("/people/**"), operations("/people/*"), "wider"],
    [operations("list*"), operations("list?*"), "wider,narrower"],
    [operations("dropPerson"), operations("DELETE /**"), "wider,narrower"],
    [outputs("**.ssn"), outputs("ssn"), "wider"],
    [outputs("home.city"), outputs("city"), "wider,narrower"],
    [inputs("query.sudo"), inputs("*.sudo"), "wider,neutral"],
  ]));

test("what matches nothing is never stricter", () =>
  expectDirections([
    [null, operations("POST /refnuds"), "neutral"],
    [null, on("/people/:id"), "neutral"],
    [null, outputs("snn"), "neutral"],
    [null, over("agnets/a"), ""],
    [null, { ...over("bots/*"), allowUnmatched: true }, "neutral"],
    [operations("POST /refnuds"), null, "wider"],
    [outputs("“ssn”"), outputs("ssn"), "narrower"],
  ]));

test("a requirement is compared by its input and its limit", () =>
  expectDirections([
    [total(50), total(51), "wider"],
    [total(50), total(49), "narrower"],
    [requiring("maxTotal"), total(50), "narrower"],
    [requiring({ maxCalls: 2 }), requiring("maxCalls"), "wider"],
    [requiring({ from: "a" }), requiring({ from: ["a", "b"] }), "narrower"],
    [requiring({ from: "a" }), requiring("from"), "wider,narrower"],
  ]));

test("`for` is compared for agents that are yet to come too", () =>
  expectDirections([
    [over("agents/*"), over("agents/a", "agents/b"), "wider"],
    [over("agents"), over("agents/*"), ""],
    [over("agents"), over("agents/{a,b}"), "wider"],
    [over("agents/a", "agents/b"), over("agents/*"), "narrower"],
    [over("agents/*"), over("agents/*", "!agents/new"), "wider"],
    [over("agents/*"), over("agents/*", "!bots"), ""],
    [over("agents/a", "agents/b"), over("./agents/a/"), ""],
    [{ ...over("agents/a", "bots/*"), allowUnmatched: true }, over("agents/a"), "wider"],
  ]));

test("a rule may move to a policy that covers as much, but not to one that excuses more", async () => {
  const changesBetween = await comparer();
  const moved = { rules: { renamed: { deny: { effects: ["write"] } } } };
  const before = withRule({ for: ["agents"], deny: { effects: ["write"] } });
  expect(await changesBetween(before, { [NEARER]: moved })).toEqual([]);
  const excusing = { [POLICY]: {}, [NEARER]: { ...moved, reads: ["search"] } };
  expect(directionsOf(await changesBetween(before, excusing))).toBe("wider");
});

test("the message says what is lost, and what matches nothing", async () => {
  const changesBetween = await comparer();
  const after = { ...over("agents/a", "agents/b"), ...outputs("snn") };
  const changes = await changesBetween(withRule(over("agents/*")), withRule(after));
  expect(changes.map(({ message }) => message)).toEqual([
    "The policy `toolmint.policy.yaml` is looser: the rule `r` no longer requires `approval` for every agent in `agents/*`.",
    "In the policy `toolmint.policy.yaml`, the rule `r` now denies the output `snn`, which matches nothing here.",
  ]);
});
