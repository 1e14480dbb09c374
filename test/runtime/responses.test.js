import { describe, expect, test } from "vitest";
import { depot, integer, listOf, object, string } from "../support/depot.js";

const bin = object({
  id: string,
  serial: integer,
  state: { enum: ["open"] },
  tags: listOf(string),
  keeper: object({ name: string, pin: string }),
  extra: { type: "object" },
});
const spec = { paths: { "/bins": { get: { returns: object({ rows: listOf(bin), total: integer }) } } } };
const output = ["rows.id", "rows.serial", "rows.state", "rows.tags", "rows.keeper.name", "rows.extra.*", "total"];
const undescribed = { paths: { "/bins": { get: {} } } };
const SECRET = "dummy+123/key";

async function answering(tool) {
  const made = await depot({
    spec: tool?.output ? spec : undescribed,
    tool: { retry: 0, ...tool },
    api: { headers: { "X-Api-Key": { value: SECRET } } },
  });
  const answer = (reply) => {
    made.api.reply(reply);
    return made.call({});
  };
  return { ...made, answer };
}
const typed = (type, body) => ({ body, headers: { "content-type": type } });

describe("projection", () => {
  test("drops what has another shape, passes on other scalars, and reports both without values", async () => {
    const { answer, events } = await answering({ output });
    const rows = [
      { id: { leak: 1 }, keeper: "leak", tags: ["a", { leak: 1 }] },
      { id: 7, state: "sealed", keeper: null, added: "leak" },
      "leak",
    ];
    const result = await answer({ json: { rows } });
    expect(result.data).toEqual({ rows: [{ tags: ["a"] }, { id: 7, state: "sealed", keeper: null }] });
    const drift = events.filter(({ type }) => type === "drift");
    expect(drift).toContainEqual(expect.objectContaining({ path: "rows.id", expected: "string", received: "number" }));
    expect(drift).toContainEqual(expect.objectContaining({ path: "rows.state", expected: "enum" }));
    expect(JSON.stringify([result, drift])).not.toMatch(/leak/);
    expect(JSON.stringify(drift)).not.toMatch(/sealed/);
  });

  test("a body that cannot be projected is never shown", async () => {
    const { answer } = await answering({ output });
    const deep = `{"rows":${"[".repeat(1e5)}"leak"${"]".repeat(1e5)}}`;
    for (const reply of [{ json: "leak" }, { body: '{"leak":' }, typed("text/html", "<p>leak</p>"), { body: deep }]) {
      const result = await answer(reply);
      expect(result.error?.kind).toBe("bad_response");
      expect(JSON.stringify(result)).not.toContain("leak");
    }
  });

  test("integers past 2^53 arrive as digit strings, and nothing else changes", async () => {
    const { answer, events } = await answering({ output });
    const body =
      '{"rows":[{"id":"a\\" 9007199254740993","serial":-9007199254740993,"extra":{"n":[18446744073709551615,0.12345678901234568,1e300]}}],"total":9007199254740991}';
    expect((await answer({ body })).data).toEqual({
      rows: [
        {
          id: 'a" 9007199254740993',
          serial: "-9007199254740993",
          extra: { n: ["18446744073709551615", 0.12345678901234568, 1e300] },
        },
      ],
      total: 9007199254740991,
    });
    expect(events.filter(({ type, received }) => type === "drift" && received !== "missing")).toEqual([]);
  });

  test("__proto__ is only a key", async () => {
    const { answer } = await answering({ output });
    const result = await answer({ body: '{"__proto__":{"total":1},"rows":[{"extra":{"__proto__":{"a":1}}}]}' });
    expect(JSON.stringify(result.data)).toBe('{"rows":[{"extra":{"__proto__":{"a":1}}}]}');
    expect(result.data.total).toBeUndefined();
  });

  test("secrets are masked in values, keys and headers, however the API spells them", async () => {
    const { answer } = await answering({ output, outputHeaders: ["x-next"] });
    const body = `{"rows":[{"id":"\\u0064ummy+123\\/key","tags":["?k=dummy%2B123%2Fkey","dummy%2b123%2fkey"],"extra":{"${SECRET}":1}}]}`;
    const result = await answer({ body, headers: { "x-next": `/bins?k=${encodeURIComponent(SECRET)}` } });
    expect(result.data.rows).toEqual([
      { id: "[redacted]", tags: ["?k=[redacted]", "[redacted]"], extra: { "[redacted]": 1 } },
    ]);
    expect(JSON.stringify(result)).not.toContain("ummy");
  });
});

test("output: all reads a body by its media type", async () => {
  const { answer } = await answering();
  for (const [type, body, data] of [
    ["application/hal+json", '\ufeff{"a":1}', { a: 1 }],
    ["application/x-ndjson", '{"a":1}\r\n\n{"a":2}\n', [{ a: 1 }, { a: 2 }]],
    ["text/plain", '{"a":1}', '{"a":1}'],
    ["text/csv; charset=ISO-8859-1", Buffer.from("Zo\xeb", "latin1"), "Zoë"],
    ["application/json", "", null],
    ["application/json", "false", false],
  ]) {
    expect((await answer(typed(type, body))).data, type).toEqual(data);
  }
  const image = await answer(typed("image/png", Buffer.from([137, 80, 0])));
  expect([[...image.data], image.text]).toEqual([[137, 80, 0], "Received 3 bytes of image/png."]);
});

describe("a 4xx's detail", () => {
  test("comes from the usual message and validation fields, and no others", async () => {
    const { answer } = await answering();
    for (const [json, detail] of [
      [{ title: "Bad bin", detail: "b9 is sealed", instance: "leak" }, "Bad bin; b9 is sealed"],
      [{ detail: [{ loc: ["body", "to"], msg: "bin is full", input: "leak" }] }, "body.to: bin is full"],
      [{ error: { message: "No such bin", request: { id: "leak" } } }, "No such bin"],
      [{ errors: { Label: ["is required"] }, traceId: "leak" }, "Label: is required"],
      [{ message: "Failed", errors: [{ field: "title", code: "missing", value: "leak" }] }, "Failed; title: missing"],
      [{ message: ["kg must be a number"], stack: "leak" }, "kg must be a number"],
      [{ message: "Bad bin\n    at leak (/srv/app.js:1:1)" }, "Bad bin"],
      [{ message: "See http://leak.internal:8080/docs" }, "See http://[host]/docs"],
    ]) {
      const { text } = await answer({ status: 400, json });
      expect(text).toContain(`"${detail}"`);
      expect(text).not.toContain("leak");
    }
  });

  test("has the faults of an input's own fields, and nothing of a record", async () => {
    const body = object({ items: listOf(object({ count: integer, pin: string })) });
    const { api, call } = await depot({
      spec: { paths: { "/moves": { post: { body, returns: body } } } },
      tool: { operation: "POST /moves", input: ["items"], output: ["items.count"] },
    });
    api.reply({ status: 400, json: { items: [{}, { count: ["Too many"] }] } });
    expect((await call({ items: [] })).text).toContain('"items.1.count: Too many"');
    api.reply({ status: 400, json: { items: [{ pin: "leak", count: ["leak"] }] } });
    expect((await call({ items: [] })).text).not.toContain("leak");
  });

  test("is masked before it is shortened, and stays on one line", async () => {
    const { answer } = await answering();
    const { text } = await answer({
      status: 400,
      json: { message: `a\nb${"x".repeat(488)}${SECRET}${"y".repeat(1e5)}` },
    });
    expect(text).not.toMatch(/dummy|\n/);
    expect(text.length).toBeLessThan(700);
  });

  test("gives way to an errors template, and a 5xx has none", async () => {
    const { answer } = await answering({
      errors: { 404: "No such bin.", "4xx": "{{status}}: {{detail}}", "5xx": "Down{{detail}}." },
    });
    const textOf = async (status) => (await answer({ status, json: { message: "why" } })).text;
    expect([await textOf(404), await textOf(409), await textOf(500)]).toEqual([
      "Error: No such bin.",
      "Error: 409: why",
      "Error: Down.",
    ]);
  });
});

test("detail has faults that are listed by field, and no host", async () => {
  const { api, call } = await depot({ spec, tool: { errors: { 400: "[{{detail}}]" } } });
  for (const [json, detail] of [
    [{ name: ["is required"], kg: ["is too high"] }, "name: is required; kg: is too high"],
    [{ message: { name: ["is taken"] } }, "name: is taken"],
    [{ errors: ["No."], queries: ["select 1"] }, "No."],
    [{ message: "No.", queries: ["select 1"] }, "No."],
    [{ message: "db.internal:5432, localhost:80, 10.0.0.1:80 at 12:30" }, "[host], [host], [host] at 12:30"],
  ]) {
    api.reply({ status: 400, json });
    expect((await call()).text).toBe(`Error: [${detail}]`);
  }
  api.reply({ status: 403, json: { admins: ["Stores"] } });
  expect((await call()).text).not.toContain("Stores");
});
