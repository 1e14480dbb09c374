import { describe, expect, test } from "vitest";
import { depot, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";

const words = listOf(string);
const map = { type: "object" };
const getting = (route, parameters, more) =>
  depot({ spec: { openapi: "3.2.0", paths: { [route]: { get: { parameters } } } }, ...more });
const sending = (type, media, tool) =>
  depot({
    spec: { paths: { "/labels": { post: { requestBody: { required: true, content: { [type]: media } } } } } },
    tool,
  });
const kindOf = async (pending) => (await pending).error?.kind;

describe("styles", () => {
  const values = ["blue", ["blue", "black"], { R: 100, G: 200 }];
  const read = {
    path: ({ url }) => url.slice(3),
    query: ({ url }) => url.slice(3),
    header: ({ headers }) => headers.color,
    cookie: ({ headers }) => headers.cookie,
  };

  test.each([
    ["path", "simple", false, "blue", "blue,black", "R,100,G,200"],
    ["path", "simple", true, "blue", "blue,black", "R=100,G=200"],
    ["path", "label", false, ".blue", ".blue,black", ".R,100,G,200"],
    ["path", "label", true, ".blue", ".blue.black", ".R=100.G=200"],
    ["path", "matrix", false, ";color=blue", ";color=blue,black", ";color=R,100,G,200"],
    ["path", "matrix", true, ";color=blue", ";color=blue;color=black", ";R=100;G=200"],
    ["query", "form", false, "color=blue", "color=blue,black", "color=R,100,G,200"],
    ["query", "form", true, "color=blue", "color=blue&color=black", "R=100&G=200"],
    ["query", "spaceDelimited", false, "color=blue", "color=blue%20black", "color=R%20100%20G%20200"],
    ["query", "pipeDelimited", false, "color=blue", "color=blue%7Cblack", "color=R%7C100%7CG%7C200"],
    [
      "query",
      "deepObject",
      true,
      "color=blue",
      "color%5B%5D=blue&color%5B%5D=black",
      "color%5BR%5D=100&color%5BG%5D=200",
    ],
    ["header", "simple", false, "blue", "blue,black", "R,100,G,200"],
    ["header", "simple", true, "blue", "blue,black", "R=100,G=200"],
    ["cookie", "form", false, "color=blue", "color=blue,black", "color=R,100,G,200"],
    ["cookie", "form", true, "color=blue", "color=blue&color=black", "R=100&G=200"],
    ["cookie", "cookie", false, "color=blue", "color=blue,black", "color=R,100,G,200"],
    ["cookie", "cookie", true, "color=blue", "color=blue; color=black", "R=100; G=200"],
  ])("%s, %s, explode %s", async (location, style, explode, ...expected) => {
    const schema = { anyOf: [string, words, object({ R: integer, G: integer })] };
    const { call, api } = await getting(location === "path" ? "/c/{color}" : "/c", [
      { name: "color", in: location, required: true, style, explode, schema },
    ]);
    for (const color of values) await call({ color });
    expect(api.requests.map(read[location])).toEqual(expected);
    expect(await kindOf(call({ color: [] }))).toBe("invalid_input");
  });

  test("null and empty lists send nothing; false, zero and empty text are sent", async () => {
    const nullable = { type: ["string", "null"] };
    const { call, api } = await getting("/c", [
      ...[
        inQuery("a", nullable),
        inQuery("b", words),
        inQuery("c", { type: "boolean" }),
        inQuery("d", integer),
        inQuery("e"),
      ],
      ...[inQuery("h", nullable, { in: "header" }), inQuery("k", nullable, { in: "cookie" })],
    ]);
    await call({ a: null, b: [], c: false, d: 0, e: "", h: null, k: null });
    expect(api.last.url).toBe("/c?c=false&d=0&e=");
    expect([api.last.headers.h, api.last.headers.cookie]).toEqual([undefined, undefined]);
  });

  test("an exploded cookie forges no other, and gives way to the host's", async () => {
    const parameters = [inQuery("prefs", { type: "object", additionalProperties: string }, { in: "cookie" })];
    const { call, api } = await depot({
      spec: { paths: { "/c": { get: { parameters } } } },
      api: { headers: { Cookie: "lang=en; session=host" } },
    });
    await call({ prefs: { a: "1; admin=1&root=1", session: "model", "b; admin": "1" } });
    expect(api.last.headers.cookie).toBe("a=1%3B%20admin%3D1%26root%3D1&b%3B%20admin=1; lang=en; session=host");
  });

  test("an item of a header's list cannot become two", async () => {
    const parameters = [
      inQuery("h", { type: "array", items: string }, { in: "header" }),
      inQuery("one", string, { in: "header" }),
    ];
    const { call } = await depot({ spec: { paths: { "/c": { get: { parameters } } } } });
    expect((await call({ h: ["a,z"] })).error.kind).toBe("invalid_input");
    expect((await call({ h: ["a", "z"], one: "a,z" })).ok).toBe(true);
  });

  test("no value starts another parameter, item, header or cookie", async () => {
    const { call, api } = await getting("/c", [
      inQuery("r", string, { allowReserved: true }),
      inQuery("p", words, { style: "pipeDelimited", explode: false }),
      inQuery("h", string, { in: "header" }),
      inQuery("k", string, { in: "cookie" }),
      inQuery("raw", string, { in: "cookie", style: "cookie" }),
    ]);
    await call({ r: "a/b:c&admin=1#x+y", k: "1; admin=1" });
    expect([api.last.url, api.last.headers.cookie]).toEqual(["/c?r=a/b:c%26admin%3D1%23x%2By", "k=1%3B%20admin%3D1"]);
    for (const args of [
      { p: ["a|b"] },
      { h: "a\r\nX-Admin: 1" },
      { h: "倉庫" },
      { raw: "1; admin=1" },
      { r: "\ud800" },
    ]) {
      const result = await call(args);
      expect(result.error?.kind).toBe("invalid_input");
      expect(result.text).toContain(`- ${Object.keys(args)[0]}: `);
    }
    expect(api.requests).toHaveLength(1);
  });
});

describe("paths", () => {
  test("a value cannot leave its operation", async () => {
    const other = { get: { parameters: [inPath("bin")] } };
    const paths = {
      "/bins/{bin}/{note}": { get: { parameters: [inPath("bin"), inPath("note")] } },
      "/bins/{bin}/export": other,
      "/bins/{bin}/a/keys": other,
    };
    const { call, api } = await depot({ spec: { paths } });
    for (const note of [
      "",
      " ",
      "/",
      ".",
      "..",
      "a/../b",
      "..\\b",
      "%2e%2E",
      "..;x",
      "export",
      "EXPORT",
      "export/",
      "a/keys",
      "a\0",
    ]) {
      expect(await kindOf(call({ bin: "b7", note })), note).toBe("invalid_input");
    }
    for (const note of ["a/b?c#d", "...", "exports", "100%"]) await call({ bin: "b7", note });
    expect(api.requests.map(({ url }) => url.slice("/bins/b7/".length))).toEqual([
      "a%2Fb%3Fc%23d",
      "...",
      "exports",
      "100%25",
    ]);
  });

  test("nor can a value together with the text around it", async () => {
    const { call, api } = await getting("/files/.{a}", [inPath("a")]);
    expect(await kindOf(call({ a: "/keys" }))).toBe("invalid_input");
    expect(api.requests).toEqual([]);
  });

  test("slashes lets a value span segments, none of them empty", async () => {
    const { call, api } = await getting("/files/{file}", [inPath("file")], {
      tool: { input: { file: { slashes: true } } },
    });
    await call({ file: "docs/a b.md" });
    expect(api.last.url).toBe("/files/docs/a%20b.md");
    for (const file of ["/etc", "a//b", "a/./b"]) expect(await kindOf(call({ file }))).toBe("invalid_input");
  });
});

describe("bound values", () => {
  test("a bad one is the host's fault, and nothing is sent", async () => {
    const bind = { tenant: { context: "tenant" }, site: { context: "site" }, zones: { context: "zones" } };
    const { call, api } = await getting(
      "/t/{tenant}",
      [inPath("tenant"), inQuery("site", integer), inQuery("zones", words)],
      { api: { bind } },
    );
    const good = { tenant: "t7", site: "4", zones: ["n"] };
    for (const bad of [
      { tenant: ".." },
      { tenant: "" },
      { tenant: () => 1 },
      { site: "four" },
      { zones: [] },
      { zones: [null] },
    ]) {
      expect(await kindOf(call({}, { context: { ...good, ...bad } }))).toBe("misconfigured");
    }
    await call({}, { context: good });
    expect(api.requests.map(({ url }) => url)).toEqual(["/t/t7?site=4&zones=n"]);
  });

  test("they reach every item of a list, typed, and create no list", async () => {
    const schema = object({ lines: listOf(object({ sku: string, site: integer })) });
    const { call, api } = await sending(
      "application/json",
      { schema },
      { input: { lines: null, "lines.site": { context: "site" }, "lines.sku": null } },
    );
    await call({ lines: [{ sku: "a" }, {}] }, { context: { site: "4" } });
    await call({}, { context: { site: "4" } });
    expect(api.requests.map(({ body }) => body)).toEqual(['{"lines":[{"sku":"a","site":4},{"site":4}]}', "{}"]);
  });

  test("a key of a map cannot pass for a bound or hidden parameter", async () => {
    const parameters = [
      inQuery("extra", map),
      inQuery("tenant_id"),
      inQuery("page[size]"),
      inQuery("deep", map, { style: "deepObject" }),
    ];
    const { call, api } = await getting("/c", parameters, {
      tool: { input: { extra: null, deep: null, tenant_id: { value: "t7" } } },
    });
    for (const key of ["tenant_id", "TENANT_ID", "tenant_id[]", "[tenant_id]", "tenant.id", "page", "page.size"]) {
      expect(await kindOf(call({ extra: { [key]: "x" } })), key).toBe("invalid_input");
    }
    expect(await kindOf(call({ deep: { "a][b": 1 } }))).toBe("invalid_input");
    await call({ extra: { "page[number]": 2 }, deep: { tenant_id: 1 } });
    expect(decodeURIComponent(api.last.url).slice(3).split("&").sort()).toEqual([
      "deep[tenant_id]=1",
      "page[number]=2",
      "tenant_id=t7",
    ]);
  });
});

test("a key of one map cannot pass for a value bound inside another", async () => {
  const parameters = [inQuery("extra", map), inQuery("scope", object({ team: string, state: string }))];
  const input = { extra: null, "scope.team": { value: "blue" }, "scope.state": null };
  const { call, api } = await getting("/c", parameters, { tool: { input } });
  expect(await kindOf(call({ extra: { Team: "red" } }))).toBe("invalid_input");
  await call({ scope: { state: "late" } });
  expect(api.requests.map(({ url }) => url)).toEqual(["/c?state=late&team=blue"]);
});

describe("bodies", () => {
  test("a form nests in brackets where the spec says so, and has OpenAPI's defaults elsewhere", async () => {
    const deep = { style: "deepObject", explode: true };
    const schema = object({
      items: listOf(map),
      expand: words,
      size: listOf(integer),
      plain: map,
      note: { type: ["string", "null"] },
    });
    const { call, api } = await sending("application/x-www-form-urlencoded", {
      schema,
      encoding: { items: deep, expand: deep },
    });
    await call({
      items: [{ price: "p1", tax: { rates: ["r"] } }, { price: "p2" }],
      expand: ["a"],
      size: [4, 6],
      plain: { k: 1 },
      note: null,
    });
    expect(decodeURIComponent(api.last.body)).toBe(
      'items[0][price]=p1&items[0][tax][rates][]=r&items[1][price]=p2&expand[]=a&size=4&size=6&plain={"k":1}&note=',
    );
  });

  test("multipart carries files as content, and a file's name stays a name", async () => {
    const scan = { type: "string", format: "binary" };
    const { call, api } = await sending("multipart/form-data", {
      schema: object({ title: string, meta: map, scans: listOf(scan) }),
    });
    const png = { name: "a.png", content: "iVBORw==", encoding: "base64", contentType: "image/png" };
    await call({
      title: "Kühlraum",
      meta: { k: 1 },
      scans: [png, { name: 'b"; name="title"\r\n.txt', content: "/etc/passwd" }],
    });
    const form = await new Response(api.last.bytes, {
      headers: { "content-type": api.last.headers["content-type"] },
    }).formData();
    expect([...form.keys()]).toEqual(["title", "meta", "scans", "scans"]);
    expect([form.get("title"), form.get("meta")]).toEqual(["Kühlraum", '{"k":1}']);
    const [first, second] = form.getAll("scans");
    expect([first.name, first.type, Buffer.from(await first.arrayBuffer()).toString("hex")]).toEqual([
      "a.png",
      "image/png",
      "89504e47",
    ]);
    expect(await second.text()).toBe("/etc/passwd");
    for (const bad of [{ content: "data:image/png;base64,AA" }, { contentType: "a/b\r\nX: 1" }]) {
      expect(await kindOf(call({ scans: [{ ...png, ...bad }] }))).toBe("invalid_input");
    }
  });

  test("text and binary bodies are sent as they are", async () => {
    const text = await sending("text/markdown", { schema: string });
    await text.call({ body: '# "Bins"\n' });
    expect([text.api.last.body, text.api.last.headers["content-type"]]).toEqual(['# "Bins"\n', "text/markdown"]);
    const binary = await sending("application/octet-stream", { schema: { type: "string", format: "binary" } });
    await binary.call({ body: { name: "a", content: "AP8=", encoding: "base64" } });
    expect([...binary.api.last.bytes]).toEqual([0, 255]);
  });
});

test.each([
  ["name eq '{{v}}'", ["x' or name ne 'y", "O'Brien", "x\\"], ['say "hi"', "a\\b"]],
  ["is(\"{{v}}\") and kind:'a'", ['x") or is("y', "x\\"], ["O'Brien"]],
  ["kind:'a' name:\"the {{v}} one\" tag:'b'", ['"'], ["O'Brien"]],
  ["`{{v}}`", ["a`b"], ["'\""]],
  ["'it\\'s {{v}}'", ["' or '"], ['"']],
  ['{"q": "name = \'{{v}}\'"}', ["'", '"', "\\u0027"], ["`"]],
  ["the owner's bin is '{{v}}'", ["a' or 'b"], ["plain"]],
  ["{{v}} and name='a'", ["x='", "x\\"], ["state='open'"]],
  ["Dear {{v}}", [], ["O'Brien", '"', "x\\"]],
])("no value ends the quotes of %s", async (template, refused, sent) => {
  const spec = { paths: { "/bins": { get: { parameters: [inQuery("q")] } } } };
  const toolOf = (v) => ({ input: { q: { template, args: { v } } } });
  const tools = { t: toolOf({ pattern: ".+" }), listed: toolOf({ enum: [...refused, ...sent] }) };
  const { api, toolset } = await depot({ spec, tools });
  for (const name of Object.keys(tools)) {
    for (const v of refused)
      expect((await toolset.call(name, { v })).text, v).toMatch(/Invalid arguments.*\n- v: cannot/);
    for (const v of sent) await toolset.call(name, { v });
  }
  const queries = api.requests.map(({ url }) => new URL(url, api.origin).searchParams.get("q"));
  expect(queries).toEqual([...sent, ...sent].map((v) => template.replace("{{v}}", v)));
});
