// A policy's `require`, where it names an input or a limit.
import { generate } from "toolmint";
import { expect, test } from "vitest";
import { depotSpec, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { agent, repository, tool } from "./support.js";

const line = object({ sku: string, amount: integer });
const body = object({ charge: string, note: string, amount: integer, fee: integer, lines: listOf(line) });
const spec = depotSpec({
  paths: {
    "/refunds": { post: { operationId: "refund", parameters: [inQuery("ref")], body } },
    "/credits": { post: { operationId: "credit", body: object({ charge_id: string }) } },
  },
});
const refund = (input, more) => tool("refund", { input, ...more });
const vouched = { from: "$user", required: true };

/** Tools whose names start with `bad` must breach the requirement, and no others. Gives each one's fix. */
async function judge(requirement, tools) {
  const project = repository({
    "apis/crm.json": spec,
    "toolmint.policy.yaml": { rules: { r: { require: [requirement] } } },
    "agents/a/toolmint.yaml": agent(tools),
  });
  const { diagnostics } = await generate({ config: project.at("agents/a") });
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  expect(errors.filter(({ message }) => !message.includes("against the rule `r`"))).toEqual([]);
  const bad = Object.keys(tools).filter((name) => name.startsWith("bad"));
  expect(errors.map((error) => error.tool).sort()).toEqual(bad.sort());
  return Object.fromEntries(errors.map((error) => [error.tool, error.hint]));
}

test("from holds on the named input, by the API's name, wherever the model has a say in it", async () => {
  const fixes = await judge(
    { from: "charge" },
    {
      plain: refund({ charge: vouched, note: null }),
      renamed: refund({ charge: { ...vouched, as: "payment" } }),
      bound: refund({ charge: { context: "charge" }, note: null }),
      hidden: refund(["note"]),
      copied: refund({ ref: vouched, charge: { sameAs: "ref" } }),
      bad_other: refund({ charge: null, note: vouched }),
      bad_swapped: refund({ charge: { as: "payment" }, note: { ...vouched, as: "charge" } }),
      bad_links: refund({ charge: { linksFrom: "$user" } }),
      bad_copied: refund({ ref: { required: true }, charge: { sameAs: "ref" }, note: vouched }),
      bad_template: refund({ charge: { template: "ch_{{id}}", args: { id: { enum: ["a", "b"] } } }, note: vouched }),
      bad_unknown: tool("credit", { input: { charge_id: null } }),
    },
  );
  expect(fixes.bad_swapped).toBe("Give `payment` a `from`, or bind it to a value.");
  expect(fixes.bad_unknown).toBe("The operation has no input `charge`. Did you mean `charge_id`?");
});

test("an input may be in a list, start with its location, or be one of several", async () => {
  await judge(
    { from: "body.lines.sku" },
    { inside: refund({ lines: null, "lines.sku": vouched }), bad_whole: refund({ lines: null, charge: vouched }) },
  );
  const links = { linksFrom: "$user" };
  await judge(
    { linksFrom: ["note", "ref"] },
    { both: refund({ note: links, ref: links }), bad: refund({ note: links, ref: null }) },
  );
});

test("maxTotal caps the named input, in the API's units", async () => {
  const inDollars = { amount: { convert: { decimals: 2 } } };
  const fixes = await judge(
    { maxTotal: { amount: 5000 } },
    {
      equal: refund(["amount"], { maxTotal: { amount: 5000 } }),
      renamed: refund({ amount: { as: "sum" } }, { maxTotal: { sum: 10 } }),
      dollars: refund(inDollars, { maxTotal: { amount: 50 } }),
      bad_dollars: refund(inDollars, { maxTotal: { amount: 50.01 } }),
      bad_higher: refund(["amount"], { maxTotal: { amount: 5001 } }),
      bad_other: refund(["amount", "fee"], { maxTotal: { fee: 1 } }),
      bad_swapped: refund({ amount: { as: "sum" }, fee: { as: "amount" } }, { maxTotal: { amount: 1 } }),
      bad_not_sent: refund(["fee"], { maxTotal: { fee: 1 } }),
    },
  );
  expect(fixes.bad_dollars).toBe("Give the tool `maxTotal: { amount: 50 }`, or a lower cap.");
});

test("maxCalls is at most the limit", () =>
  judge(
    { maxCalls: 3 },
    { equal: refund([], { maxCalls: 3 }), bad_higher: refund([], { maxCalls: 4 }), bad_none: refund([]) },
  ));
