// Envelopes, conversions and events.
import fc from "fast-check";
import { check } from "toolmint";
import { createTestToolset, specExample } from "toolmint/testing";
import { describe, expect, test } from "vitest";
import { outcome } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";

const invoice = object(
  {
    id: string,
    status: { type: "integer", enum: [1, 2, 3] },
    due_at: integer,
    cents: integer,
    wei: string,
    file: string,
    note: string,
    codes: listOf(integer),
    tags: listOf(object({ name: string })),
  },
  { required: ["status", "cents"] },
);
const envelope = (data) => object({ code: integer, message: string, data }, { required: ["code", "data"] });
const reading = (returns) => ({ paths: { "/invoice": { get: { returns } } } });
const labels = { 1: "draft", 2: "sent" };
const driftOf = (events) => events.filter(({ type, received }) => type === "drift" && received !== "missing");

async function showing(returns, tool, more) {
  const made = await depot({ spec: reading(returns), tool, ...more });
  const show = (json, reply) => {
    made.api.reply({ json, ...reply });
    return made.call();
  };
  return { ...made, show };
}

describe("unwrap", () => {
  test("paths start inside the envelope, conditions and paging outside it", async () => {
    const returns = object({ ...envelope(object({ items: listOf(invoice) })).properties, next: string });
    const { api, call } = await depot({
      spec: { paths: { "/invoices": { get: { parameters: [inQuery("after")], returns } } } },
      api: { unwrap: "data", okWhen: { code: [0] } },
      tool: {
        output: { "items.id": { as: "number" } },
        paginate: { style: "cursor", param: "after", next: "next", max: 9 },
      },
    });
    const page = (id, next) => ({ json: { code: 0, next, data: { items: [{ id }] } } });
    api.reply(page("i1", "c2"), page("i2"));
    expect((await call()).data).toEqual({ items: [{ number: "i1" }, { number: "i2" }] });
    api.reply(page("i1", "c2"), { json: { code: 9, message: "Slow down", data: null } });
    expect((await call()).text).toMatch(/^Error: .*Slow down/);
  });

  test("a body without the envelope's field is no success", async () => {
    const { show } = await showing(envelope(listOf(invoice)), { output: ["id"], unwrap: "data" });
    expect([outcome(await show({ error: "busy" })), (await show({ data: null })).data]).toEqual(["bad_response", []]);
  });

  test("a tool whose answer has no such field must opt out", async () => {
    const api = { unwrap: "data" };
    expect(await refusal({ spec: reading(invoice), api, tool: { output: ["id"] } })).toContain("unwrap: false");
    const { show } = await showing(invoice, { output: ["id"], unwrap: false }, { api });
    expect((await show({ id: "i1" })).data).toEqual({ id: "i1" });
  });
});

describe("outputs", () => {
  const output = {
    status: { labels },
    due_at: { as: "due", convert: "epoch-seconds" },
    cents: { as: "total", convert: { decimals: 2 } },
    wei: { convert: { decimals: 18 } },
    file: { convert: "base64" },
    codes: { labels },
  };

  test("are converted exactly", async () => {
    const { show } = await showing(invoice, { output });
    const json = {
      status: 2,
      due_at: 1798848000.5,
      cents: 1005,
      wei: "1000000000000000001",
      file: "aMOp\nbGxv",
      codes: [1, 2],
    };
    expect((await show(json)).data).toEqual({
      status: "sent",
      due: "2027-01-02T00:00:00.500Z",
      total: 10.05,
      wei: "1.000000000000000001",
      file: "héllo",
      codes: ["draft", "sent"],
    });
  });

  test("what cannot be converted is drift, and never a made-up value", async () => {
    const { show, events } = await showing(invoice, { output });
    const json = { status: 3, due_at: 1798848000000, cents: null, wei: "many", file: "/w==" };
    expect((await show(json)).data).toEqual({ status: 3, total: null });
    expect(driftOf(events).map(({ path }) => path)).toEqual(["status", "due_at", "cents", "wei", "file"]);
  });

  test("a secret is masked after its field is converted", async () => {
    const api = { headers: { "X-Api-Key": { value: "dummy&key-123" } } };
    const { show } = await showing(
      invoice,
      { output: { file: { convert: "base64" }, note: { convert: "html" } } },
      { api },
    );
    const { data } = await show({ file: btoa("k=dummy&key-123"), note: "<b>dummy&amp;</b>key-123" });
    expect(data).toEqual({ file: "k=[redacted]", note: "[redacted]" });
  });

  test.each([
    ["<p>Pay <b>soon</b>\n &amp; smile</p><p>Bye<br>now", "Pay soon & smile\nBye\nnow"],
    ['<style>p{}</style><p hidden>no</p><i style="display: none">no</i><!-- no -->yes<script>no</script>', "yes"],
    ["<ul><li><p>a</p><li>b</ul><table><tr><td>1<td>2</table>", "- a\n- b\n1 | 2"],
    [
      '<a href="https://x.example/a">plan</a> <a href="https://x.example">https://x.example</a>',
      "plan (https://x.example/a) https://x.example",
    ],
    ["<pre>a\n  b</pre>", "a\n  b"],
    ["<b>".repeat(100_000), undefined],
  ])("HTML becomes the text that a person would read (%#)", async (note, text) => {
    const { show } = await showing(invoice, { output: { id: null, note: { convert: "html" } } });
    expect((await show({ id: "i1", note })).data.note).toBe(text);
  });

  test("a field's maxChars shortens the text and not the data", async () => {
    const { show } = await showing(listOf(invoice), { output: ["id", { note: { as: "memo", maxChars: 10 } }] });
    const result = await show([{ id: "i1", note: "n".repeat(50) }]);
    expect(result).toMatchObject({ data: [{ memo: "n".repeat(50) }], truncated: true });
    expect(result.text).toContain(`${"n".repeat(10)}…(40 more chars)`);
  });

  test("an object with one shown field is written as that field", async () => {
    const { show } = await showing(listOf(invoice), { output: ["id", "tags.name"] });
    const rows = [
      { id: "i1", tags: [] },
      { id: "i2", tags: [{ name: "cold" }, { name: "dry" }] },
    ];
    expect(await show(rows)).toMatchObject({ data: rows, text: "2 rows:\nid|tags.name\ni1|[]\ni2|[cold,dry]" });
  });

  test("types, templates, the cache and from speak of what the model sees; stubs, of what the API answers", async () => {
    const { project, generated, toolset, api } = await depot({
      spec: {
        paths: { "/invoice": { get: { returns: envelope(invoice) }, post: { body: object({ status: integer }) } } },
      },
      api: { unwrap: "data", okWhen: { code: [0] } },
      tools: {
        t: {
          output: { ...output, id: { convert: "./hooks.ts#lengthOf" } },
          text: "{{data.total}} is {{data.status}}",
          cache: { ttl: "1m", when: { status: "sent" } },
        },
        set: {
          operation: "POST /invoice",
          input: { status: { labels, from: "t.status", required: true } },
          output: "none",
        },
      },
      files: {
        "hooks.ts": "export const lengthOf = (id: string) => id.length;",
        "use.ts": `import { createTestToolset } from "toolmint/testing";
          import { t, tools } from "./generated/index.js";
          const result = await t.call({});
          if (result.ok) {
            const seen: [number, string | undefined, number | undefined, "draft" | "sent" | number] =
              [result.data.total, result.data.due, result.data.id, result.data.status];
            // @ts-expect-error it was renamed
            console.log(seen, result.data.cents);
          }
          createTestToolset(tools, { t: { code: 0, data: { status: 2, cents: 5 } } });
          // @ts-expect-error the API answers with codes
          createTestToolset(tools, { t: { code: 0, data: { status: "sent", cents: 5 } } });`,
      },
    });
    expect((await project.typecheck("use.ts")).output).toBe("");
    api.reply({ json: { code: 0, data: { id: "i17", status: 2, cents: 1999 } } });
    const run = toolset.startRun();
    expect(await run.call("t")).toMatchObject({ text: "19.99 is sent", data: { id: 3 } });
    expect((await run.call("t")).cached).toBe(true);
    expect(outcome(await run.call("set", { status: "draft" }))).toBe("denied");
    expect([outcome(await run.call("set", { status: "sent" })), api.last.body]).toEqual(["ok", '{"status":2}']);
    expect((await createTestToolset(generated.tools, { t: specExample() }).call("t")).text).toBe("0.01 is draft");

    project.write("hooks.ts", "export const lengthOf = (id: number) => id;");
    expect((await check({ config: project.config })).ok).toBe(false);
  });
});

describe("inputs", () => {
  const body = object({
    status: { type: "integer", default: 1 },
    due_at: integer,
    stamp: string,
    file: string,
    lines: listOf(object({ cents: { type: "integer", minimum: 50 } })),
  });
  const spec = { paths: { "/invoices": { post: { parameters: [inQuery("only", listOf(string))], body } } } };
  const input = {
    only: { labels: { "01": "open" } },
    status: { labels },
    due_at: { as: "due", convert: "epoch-seconds" },
    stamp: { convert: "epoch-millis" },
    file: { convert: "base64" },
    "lines.cents": { convert: { decimals: 2 }, maximum: 1e6, required: true },
  };

  test("are given as the model sees them, and sent as the API takes them", async () => {
    const { api, call, schema } = await depot({ spec, tool: { input } });
    expect(schema.properties).toMatchObject({
      status: { enum: ["draft", "sent"], default: "draft" },
      lines: { items: { properties: { cents: { minimum: 0.5, multipleOf: 0.01 } } } },
    });
    const args = { status: "sent", due: "2027-01-02", stamp: "2027-01-02T01:00:00.25+01:00", file: "é" };
    await call({ ...args, only: ["open"], lines: [{ cents: 1.1 }] });
    expect([api.last.url, JSON.parse(api.last.body)]).toEqual([
      "/invoices?only=01",
      { status: 2, due_at: 1798848000, stamp: "1798848000250", file: "w6k=", lines: [{ cents: 110 }] },
    ]);
  });

  test("a value that cannot be converted exactly is refused", async () => {
    const { api, call } = await depot({ spec, tool: { input } });
    const dates = ["2027-02-30", "2027-01-02T09:00:00", "2027-01-02T09:00:00.5Z"].map((due) => ({ due }));
    for (const args of [...dates, { status: 2 }, { file: "\ud800" }, { lines: [{ cents: 1.005 }] }]) {
      expect(outcome(await call(args)), JSON.stringify(args)).toBe("invalid_input");
    }
    expect(api.requests).toEqual([]);
  });

  test("any amount comes back as it was given", async () => {
    const amount = object({ cents: integer });
    const rules = { cents: { convert: { decimals: 2 } } };
    const { api, call } = await depot({
      spec: { paths: { "/echo": { post: { body: amount, returns: amount } } } },
      tool: { input: rules, output: rules },
    });
    api.reply(({ body }) => ({ body }));
    const property = fc.asyncProperty(fc.integer({ min: -1e14, max: 1e14 }), async (whole) => {
      const cents = Number(`${whole}e-2`);
      expect([(await call({ cents })).data, api.last.body]).toEqual([{ cents }, `{"cents":${whole}}`]);
    });
    await fc.assert(property, { seed: 20270102, numRuns: 200 });
  });
});

test.each([
  [{ output: { cents: { convert: "html" } } }, /cents is of type integer.*convert cannot apply/],
  [{ output: { cents: { maxChars: 50 } } }, /not text/],
  [{ output: { status: { labels: { 9: "lost" } } } }, /9 is not one of its codes/],
  [{ output: { status: { labels: { 1: "same", 2: "same" } } } }, /Two codes/],
  [{ output: { status: { labels, convert: "base64" } } }, /both labels and convert/],
  [{ output: { id: null, note: { as: "id" } } }, /Two fields would be named id/],
  [{ output: { "tags.*": { convert: "html" } } }, /whole object/],
  [{ output: { "tags.*": null, "tags.name": { as: "label" } } }, /kept whole/],
  [{ output: {} }, /names no field/],
  [{ output: ["id"], attach: true }, /needs output: all/],
  [{ attach: true }, /no image or PDF/],
])("%j is refused", async (tool, message) => {
  expect(await refusal({ spec: reading(invoice), tool })).toMatch(message);
});

describe("an event stream is a list of events", () => {
  const scan = object({ id: { type: "integer", format: "int64" }, pin: string });
  const body =
    ': hello\r\nevent: scan\r\nid: 1\r\ndata: {"id":9007199254740993,\r\ndata: "pin":"HIDDEN"}\r\n\r\ndata: [DONE]';
  const contentSchema = { type: "string", contentMediaType: "application/json", contentSchema: scan };

  test.each([
    [
      "whose data the spec describes",
      { itemSchema: object({ event: string, data: contentSchema }) },
      ["event", "data.id"],
      [{ event: "scan", data: { id: "9007199254740993" } }, {}],
    ],
    ["that the spec takes for their data", { schema: scan }, ["id"], [{ id: "9007199254740993" }]],
    ["that it does not describe", { schema: string }, ["id"], [{ id: "1" }, {}]],
  ])("%s", async (_, media, output, data) => {
    const responses = { 200: { description: "ok", content: { "text/event-stream": media } } };
    const { api, call } = await depot({
      spec: { openapi: "3.2.0", paths: { "/scans": { get: { responses } } } },
      tool: { output },
    });
    api.reply({ body, headers: { "content-type": "text/event-stream" } });
    expect((await call()).data).toEqual(data);
  });
});

test("only the tools that need them import the libraries for HTML and events", async () => {
  const tools = { t: { output: ["id"] }, note: { output: { note: { convert: "html" } } } };
  const { project } = await depot({ spec: reading(invoice), tools });
  expect(project.read("generated/t.ts")).not.toMatch(/runtime\/(html|events)/);
  expect(project.read("generated/note.ts")).toContain("toolmint/runtime/html");
});

test("a null list shares the column of the lists in other rows", async () => {
  const row = object({ id: integer, tags: listOf(object({ name: string })) });
  const { api, call } = await depot({
    spec: { paths: { "/rows": { get: { returns: listOf(row) } } } },
    tool: { output: ["id", "tags.name"] },
  });
  api.reply({
    json: [
      { id: 1, tags: null },
      { id: 2, tags: [{ name: "a" }] },
    ],
  });
  expect((await call()).text).toBe("2 rows:\nid|tags.name\n1|null\n2|[a]");
});
