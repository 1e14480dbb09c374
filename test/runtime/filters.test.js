// `where` and `window`.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const invoice = object({
  id: string,
  title: string,
  tenant: integer,
  status: integer,
  cents: integer,
  due_at: integer,
});
const parameters = [inQuery("page", integer), inQuery("after")];
const spec = {
  paths: {
    "/invoices": { get: { parameters, returns: object({ items: listOf(invoice) }) }, post: { returns: invoice } },
    "/invoice": { get: { returns: object({ ...invoice.properties, lines: listOf(object({ id: string })) }) } },
    "/groups": { get: { returns: listOf(object({ name: string, items: listOf(invoice) })) } },
  },
};
const idsOf = ({ data }) => data.items.map(({ id }) => id);
const as = (tenant) => ({ context: { tenant } });

describe("where", () => {
  test("no match is told apart from no rows, and the count leaves out the rows that the host hides", async () => {
    const where = { "items.title": null, "items.tenant": { context: "tenant" } };
    const { api, call } = await depot({ spec, tool: { output: ["items.title"], where } });
    api.reply({ json: { items: [1, 1, 2].map((tenant) => ({ title: "Drums", tenant })) } });
    expect((await call({ title: "Drum" }, as(1))).text).toBe(
      "The call succeeded, with no results: the filters matched none of 2 rows.\nitems: []",
    );
    expect((await call({ title: "Drum" }, as(3))).text).toBe("The call succeeded, with no results.\nitems: []");
  });

  test("the model filters on what it is shown, and nothing is sent", async () => {
    const { api, call, schema } = await depot({
      spec,
      tool: {
        input: null,
        output: {
          "items.id": null,
          "items.title": null,
          "items.status": { labels: { 1: "draft", 2: "sent" } },
          "items.cents": { as: "total", convert: { decimals: 2 } },
          "items.due_at": { as: "due", convert: "epoch-seconds" },
        },
        where: {
          "items.title": { as: "title_has", match: "contains" },
          "items.status": null,
          "items.cents": { as: "least", match: "atLeast" },
          "items.due_at": { as: "due_by", match: "atMost" },
        },
      },
    });
    expect(schema.properties.status.enum).toEqual(["draft", "sent"]);
    const items = [
      { id: "i1", title: "Ten PALLETS", status: 1, cents: 999, due_at: 1798848000 + 3600 },
      { id: "i2", title: "Drums", status: 2, cents: 1000, due_at: 1798848000 + 86_400 },
      { id: "i3", title: null },
    ];
    api.reply({ json: { items } });
    for (const [args, ids] of [
      [{}, ["i1", "i2", "i3"]],
      [{ title_has: "pallet" }, ["i1"]],
      [{ title_has: "null" }, []],
      [{ status: "sent" }, ["i2"]],
      [{ least: 10 }, ["i2"]],
      [{ due_by: "2027-01-02" }, ["i1"]],
      [{ due_by: "2027-01-02T01:59:00+01:00" }, []],
      [{ status: "draft", least: 10 }, []],
    ]) {
      expect(idsOf(await call(args)), JSON.stringify(args)).toEqual(ids);
    }
    expect(new Set(api.requests.map(({ url }) => url))).toEqual(new Set(["/invoices"]));
  });

  test("times compare as instants, however the API writes them", async () => {
    const where = { "items.title": { as: "since", match: "atLeast" } };
    const dated = {
      paths: {
        "/": {
          get: {
            returns: object({ items: listOf(object({ id: string, title: { ...string, format: "date-time" } })) }),
          },
        },
      },
    };
    const { api, call } = await depot({ spec: dated, tool: { output: ["items.id", "items.title"], where } });
    const later = [
      "2027-03-01 10:00:00+01",
      "2027-03-01 09:00:00 UTC",
      "2027-03-01T09:00:00,5",
      "2027-03-01T10:00+01:00[Europe/Paris]",
      "2027-03-01T04:00:00.000001-0500",
    ];
    const others = ["2027-03-01 10:00:00+02", "2027-03-01T08:59:59.999999Z", "2027-02-30T12:00:00Z", "soon"];
    api.reply({ json: { items: [...later, ...others].map((title) => ({ id: title, title })) } });
    expect(idsOf(await call({ since: "2027-03-01T09:00:00Z" }))).toEqual(later);
  });

  const bound = { output: ["items.id"], where: { "items.tenant": { context: "tenant" } } };

  test("the host's filter holds in the cache, and for every digit", async () => {
    const { api, call } = await depot({ spec, tool: { ...bound, cache: { ttl: "1m" } } });
    api.reply({ body: '{"items":[{"id":"a","tenant":7},{"id":"b","tenant":9007199254740993},{"id":"c"}]}' });
    const seenBy = async (tenant) => idsOf(await call({}, as(tenant)));
    expect([await seenBy("7"), await seenBy("9007199254740993"), await seenBy("9007199254740992")]).toEqual([
      ["a"],
      ["b"],
      [],
    ]);
    expect(await seenBy([7, "9007199254740993"])).toEqual(["a", "b"]);
    for (const tenant of [undefined, [], {}, [null]]) expect(outcome(await call({}, as(tenant)))).toBe("misconfigured");
    expect(api.requests).toHaveLength(4);
  });

  test("a record of another tenant is not found, whatever lists it has", async () => {
    const tool = { operation: "GET /invoice", output: ["id", "lines.id"], where: { tenant: { context: "tenant" } } };
    const { api, call } = await depot({ spec, tool });
    api.reply({ json: { id: "i1", tenant: 7, lines: [] } });
    expect([outcome(await call({}, as(7))), outcome(await call({}, as(8)))]).toEqual(["ok", "not_found"]);
  });

  test("for any answer, no row of another tenant is shown", async () => {
    const where = { "items.tenant": { value: 7 } };
    const { api, toolset } = await depot({
      spec,
      tools: {
        t: { ...bound, where },
        all: { where },
        grouped: { operation: "GET /groups", output: ["name", "items.id"], rows: "items", where },
      },
    });
    const row = fc.constantFrom(
      { id: "mine", tenant: 7 },
      { id: "LEAK", tenant: 8 },
      { id: "LEAK" },
      { id: "LEAK", tenant: null },
      "LEAK",
    );
    const { rows } = fc.letrec((tie) => ({
      rows: fc.oneof({ maxDepth: 3 }, row, fc.array(tie("rows"), { maxLength: 3 })),
    }));
    const holder = fc.record({ items: rows });
    let shown = 0;
    const property = fc.asyncProperty(
      fc.oneof(holder, fc.array(holder)),
      fc.constantFrom("t", "all", "grouped"),
      async (json, name) => {
        api.reply({ json });
        const result = JSON.stringify(await toolset.call(name));
        expect(result).not.toContain("LEAK");
        if (result.includes("mine")) shown++;
      },
    );
    await fc.assert(property, { seed: 20270102, numRuns: 400 });
    expect(shown).toBeGreaterThan(20);
  });

  test("with paging, max counts the rows that were searched, and the text says if more remain", async () => {
    const where = { "items.title": { as: "title" } };
    const paginate = { style: "page", param: "page", max: 4 };
    const { api, call } = await depot({
      spec,
      tool: { output: ["items.id", "items.title"], where, paginate, empty: "None." },
    });
    api.reply(({ url }) => ({
      json: { items: [1, 2].map((n) => ({ id: `${url} ${n}`, title: url.endsWith("2") && n > 1 ? "x" : "y" })) },
    }));
    const found = await call({ title: "x" });
    expect([idsOf(found), found.truncated, api.requests.length]).toEqual([["/invoices?page=2 2"], true, 2]);
    expect((await call({ title: "z" })).text).toMatch(
      /^None\.\n\[More rows may exist after the 4 that were searched.*page: 3/,
    );
  });

  test("the cursor of a dropped row is not shown", async () => {
    const paginate = { style: "cursor", param: "after", next: "last.id", max: 1 };
    const { api, call } = await depot({ spec, tool: { ...bound, paginate } });
    api.reply({ json: { items: [{ id: "LEAK", tenant: 8 }] } });
    const result = await call({}, as(7));
    expect([result.truncated, JSON.stringify(result).includes("LEAK")]).toEqual([true, false]);
  });

  test.each([
    [{ output: ["items.id"], where: { "items.title": null } }, /not in output/],
    [{ output: ["items.id"], where: { "items.nope": { value: 1 } } }, /no field items.nope/],
    [{ output: ["items.cents"], where: { "items.cents": { match: "contains" } } }, /contains cannot apply/],
    [{ output: ["items.id"], where: { "items.id": { as: "page" } } }, /Two arguments/],
    [{ output: ["items.id"], where: { "items.id": { context: "id", as: "id" } } }, /as cannot apply/],
    [{ operation: "GET /invoice", output: ["id"], where: { id: null } }, /nothing to filter/],
    [{ operation: "POST /invoices", where: { id: { value: "i1" } } }, /Only a read/],
    [{ output: "none", window: true }, /nothing for window/],
  ])("%j is refused", async (tool, message) => {
    expect(await refusal({ spec, tool })).toMatch(message);
  });
});

describe("window", () => {
  /** Follows the skips that the answers name. */
  async function readAll(call, maxChars) {
    const texts = [];
    for (let skip = 0; skip >= 0; ) {
      const { text, truncated } = await call({ skip });
      expect(text.length).toBeLessThanOrEqual(maxChars);
      texts.push(text);
      skip = Number(/call again with skip: (\d+)\.\]$/m.exec(text)?.[1] ?? -1);
      if (skip >= 0) expect(truncated).toBe(true);
    }
    return texts;
  }

  test.each([[undefined], ["{{#each data.items}}{{id}}|{{title}}\n{{/each}}"]])(
    "every row is read once, and whole (text: %j)",
    async (text) => {
      const tool = { output: ["items.id", "items.title"], window: true, maxChars: 1500, cache: { ttl: "1m" }, text };
      const { api, call } = await depot({ spec, tool });
      const items = Array.from({ length: 45 }, (_, at) => ({ id: `i${at}`, title: "t".repeat(30 + at * 9) }));
      api.reply({ json: { items } });
      const lines = (await readAll(call, 1500)).join("\n").split("\n");
      expect(lines.filter((line) => /^i\d/.test(line))).toEqual(items.map(({ id, title }) => `${id}|${title}`));
      expect(idsOf(await call({ skip: 43 }))).toEqual(["i43", "i44"]);
      expect((await call({ skip: 45 })).text).toBe("[Nothing is left after skip: 45. There are 45 rows.]");
    },
  );

  test("a part of a text ends with a whole line", async () => {
    const paths = { "/diff": { get: {} } };
    const { api, call } = await depot({ spec: { paths }, tool: { window: true, maxChars: 400 } });
    const lines = Array.from({ length: 60 }, (_, at) => `+step ${at} of the plan`);
    api.reply({ body: lines.join("\n"), headers: { "content-type": "text/plain" } });
    expect((await readAll(call, 400)).join("\n").match(/^[^`[].*/gm)).toEqual(lines);
  });

  test("with pages, it warns that the next would pass over rows, and that its skip is not theirs", async () => {
    const paginate = { style: "page", param: "page", max: 20 };
    const { api, call } = await depot({
      spec,
      tool: { output: ["items.title"], window: true, maxChars: 900, paginate },
    });
    api.reply({ json: { items: Array.from({ length: 20 }, (_, at) => ({ title: `${at}`.repeat(60) })) } });
    const texts = await readAll(call, 900);
    expect(texts.length).toBeGreaterThan(1);
    for (const text of texts.slice(0, -1)) expect(text).toContain("The next cursor or page would skip the rest.");
    expect(texts.at(-1)).not.toContain("would skip the rest");
    expect(texts.at(-1)).toContain("call again with page: 2, and no skip.");
  });

  test("a long text beside the rows does not crowd them out of every part", async () => {
    const tool = { operation: "GET /invoice", output: ["title", "lines.id"], window: true, maxChars: 1000 };
    const { api, call } = await depot({ spec, tool });
    const lines = Array.from({ length: 100 }, (_, at) => ({ id: `line-${at}-of-the-invoice` }));
    api.reply({ json: { title: "Ten pallets. ".repeat(100), lines } });
    const texts = await readAll(call, 1000);
    expect(texts.length).toBeLessThan(8);
    expect(texts.join().match(/line-\d+-of-the-invoice/g)).toEqual(lines.map(({ id }) => id));
  });

  test("a row that is too long does not block the next", async () => {
    const { api, call } = await depot({ spec, tool: { output: ["items.title"], window: true, maxChars: 400 } });
    api.reply({ json: { items: [{ title: "x".repeat(9000) }, { title: "last" }] } });
    expect(await readAll(call, 400)).toEqual([expect.stringContaining("more chars"), expect.stringContaining("last")]);
  });

  test("the longest text of a record is read to its end, with no character lost or split", async () => {
    const output = { id: null, title: { convert: "base64", maxChars: 20 }, "lines.id": null };
    const { api, call } = await depot({
      spec,
      tool: { operation: "GET /invoice", output, window: true, maxChars: 500 },
    });
    const file = Array.from({ length: 200 }, (_, at) => `line ${at} 😀 "q"`).join("\n");
    api.reply({ json: { id: "f", title: Buffer.from(file).toString("base64"), lines: [{ id: "l1" }] } });
    const parts = (await readAll(call, 500)).map((text) => /^title: (.*)$/m.exec(text)[1]);
    expect(parts.map((part) => (part[0] === '"' ? JSON.parse(part) : part)).join("")).toBe(file);
  });

  test("a body of text is read to its end", async () => {
    const { api, call } = await depot({
      spec: { paths: { "/diff": { get: {} } } },
      tool: { window: true, maxChars: 300 },
    });
    const body = Array.from({ length: 100 }, (_, at) => `+line ${at}`).join("\n");
    api.reply({ body, headers: { "content-type": "text/plain" } });
    const texts = await readAll(call, 300);
    expect(
      texts
        .map((text) => text.replace(/```|\[Characters.*/g, ""))
        .join("")
        .replaceAll("\n", ""),
    ).toBe(body.replaceAll("\n", ""));
  });

  test("an answer that fits has no notice", async () => {
    const { api, call } = await depot({ spec, tool: { output: ["items.id"], window: true } });
    api.reply({ json: { items: [{ id: "i1" }] } });
    expect(await call()).toMatchObject({ text: "items (1 row):\nid\ni1", truncated: false });
  });
});

test("a first page that is longer than `max` is not offered again, since it would be cut at the same row", async () => {
  const paginate = { style: "page", param: "page", max: 2 };
  const { api, call } = await depot({ spec, tool: { output: ["items.id"], paginate } });
  api.reply({ json: { items: ["a", "b", "c"].map((id) => ({ id })) } });
  expect((await call({})).text).toMatch(/More rows exist after these 2.* narrow the request\.\]$/);
});
