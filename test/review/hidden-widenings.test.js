// Edits that look narrower or neutral, and let a call through or show rows that the old tool did not.
import { describe, expect, test } from "vitest";
import { inQuery, integer, listOf, object, string } from "../support/depot.js";
import { changesBetween } from "./support.js";

const crate = object({ id: integer, label: string, note: string });
const parameters = [inQuery("to"), inQuery("site"), inQuery("cents", integer), inQuery("role", { enum: ["a", "b"] })];
const spec = { paths: { "/crates": { get: { returns: listOf(crate) }, post: { parameters } } } };
const files = { "hooks.ts": "export const check = () => undefined;\n" };

/** A read, `list`, and a write, `ship`. */
const both = (ship, list) => ({
  spec,
  files,
  tools: {
    list: { input: null, output: ["id", "label"], ...list },
    ship: { operation: "POST /crates", input: null, output: "none", ...ship },
  },
});
const taking = (input, more) => both({ input, ...more });
const widenings = async (before, after) =>
  (await changesBetween(before, after)).filter(({ direction }) => direction === "wider").map(({ message }) => message);

describe("an input that is taken from the model", () => {
  const required = true;
  const fixed = (name, value, more) => taking({ [name]: { value } }, more);
  const checked = { validate: "./hooks.ts#check" };
  const labels = { labels: { a: "b" }, required };

  // biome-ignore format: one edit a line
  test.for([
    ["`from`", taking({ to: { from: "$user", required } }), fixed("to", "kim")],
    ["`linksFrom`", taking({ to: { linksFrom: "$user" } }), fixed("to", "https://example.com")],
    ["a `validate` hook", taking(["to"], checked), fixed("to", "kim", checked)],
    ["a limit on what is then converted", taking({ cents: { convert: { decimals: 2 }, minimum: 10, required } }), fixed("cents", 20)],
    ["labels, one of which is spelt like another code", taking({ role: labels }), fixed("role", "b")],
  ])("is wider if it is fixed at a value that it held to %s", async ([, before, after]) => {
    expect(await widenings(before, after)).toEqual([expect.stringContaining("is filled by")]);
  });

  test("is narrower if it is fixed at a label's code, or comes from the host", async () => {
    expect(await widenings(taking({ role: labels }), fixed("role", "a"))).toEqual([]);
    const vouched = taking({ to: { from: "$user", required } });
    expect(await widenings(vouched, taking({ to: { context: "user" } }))).toEqual([]);
  });

  test.for([[null], [{ cents: { value: 5 } }], [{ cents: { context: "cents" } }]])(
    "is wider if its total goes with it: %j",
    async ([input]) => {
      expect(await widenings(taking(["cents"], { maxTotal: { cents: 5 } }), taking(input))).toEqual([
        "`maxTotal.cents` is unlimited, and was `5`.",
      ]);
    },
  );

  test("is wider if it is still sent, and no longer tied to the row of another", async () => {
    const to = { from: "list.label", required };
    const tied = taking({ to, site: { from: "list.id", required } }, { sameRow: ["to", "site"] });
    expect(await widenings(tied, taking({ to, site: { context: "site" } }))).toEqual([
      expect.stringContaining("sameRow"),
    ]);
  });
});

test("a filter that the model must give is wider if it matches otherwise, and an optional one is not", async () => {
  const filtering = (required, match, field = "label") =>
    both({}, { where: { [field]: { as: "q", required, match } } });
  expect(await widenings(filtering(true, "equals"), filtering(true, "contains"))).toEqual([
    expect.stringContaining("label contains"),
  ]);
  expect(await widenings(filtering(true, "equals"), filtering(true, "equals", "id"))).toContainEqual(
    expect.stringContaining("id equals"),
  );
  expect(await widenings(filtering(false, "equals"), filtering(false, "contains"))).toEqual([]);
});

describe("an `as` that moves to another field", () => {
  const [onLabel, onNote] = [
    { label: { as: "name" }, note: null },
    { label: null, note: { as: "name" } },
  ];
  const vouched = (field, output) => both({ input: { to: { from: `list.${field}`, required: true } } }, { output });
  const cached = (field, output) => both({}, { output, cache: { ttl: "1s", when: { [field]: ["done"] } } });

  test("takes `from` along, which the diff says in the API's names", async () => {
    const changes = await changesBetween(vouched("name", onLabel), vouched("name", onNote));
    expect(changes.filter(({ tool }) => tool === "ship").map(({ message }) => message)).toEqual([
      "The value of `to` may also come from `list.note`.",
      "The value of `to` may no longer come from `list.label`.",
    ]);
    expect(await widenings(vouched("name", onLabel), vouched("label", onNote))).toEqual([]);
  });

  test("cannot pass for the field whose name it takes", async () => {
    const [plain, disguised] = [["label", "note"], { note: { as: "label" } }];
    expect(await widenings(vouched("label", plain), vouched("label", disguised))).toEqual([
      "The value of `to` may also come from `list.note`.",
    ]);
    expect(await widenings(cached("label", plain), cached("label", disguised))).toEqual([
      'No longer enforces `cache.when: label = "done"`.',
    ]);
  });
});

describe("a narrower tool that the model does not call itself", () => {
  const top = { workflows: { w: { description: "Ships crates.", uses: ["list", "ship"], run: "./hooks.ts#check" } } };
  const steps = (ship, list) => ({ ...both({ input: ["role"], ...ship }, list), top });

  test.for([
    ["drops rows that the workflow may count", {}, { where: { label: { value: "open" } } }],
    ["always sends what the workflow leaves out", { input: { role: { value: "a" } } }],
    ["sends by default what the workflow leaves out", { input: { role: { default: "a" } } }],
  ])("is wider if a step %s", async ([, ship, list]) => {
    expect(await widenings(steps(), steps(ship, list))).toEqual([expect.stringContaining("`w` may rely on")]);
  });

  test("is wider if an internal fallback always sends what its caller cannot", async () => {
    const fallingBack = (input) => ({
      spec: { paths: { "/crates": { get: { parameters, returns: listOf(crate) } } } },
      tools: { list: { input: null, fallback: "spare" }, spare: { input, internal: true } },
    });
    expect(await widenings(fallingBack(["role"]), fallingBack({ role: { value: "a" } }))).toEqual([
      expect.stringContaining("is filled by"),
    ]);
  });
});

test("a workflow that loses a required argument is wider, since its code then goes without", async () => {
  const flow = (args) => ({
    ...both(),
    top: { workflows: { w: { description: "Lists crates.", uses: ["list"], run: "./hooks.ts#check", args } } },
  });
  expect(await widenings(flow({ owner: { maxLength: 50 } }), flow())).toEqual([
    "`owner` was always sent, and no longer is.",
  ]);
});
