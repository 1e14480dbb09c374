// The API's own reason for a failure, wherever it stands, and how long it asks to wait.
import { defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { outcome } from "../support/calls.js";
import { depot, listOf, object, string } from "../support/depot.js";

const record = object({
  id: string,
  audit: object({ message: string }),
  lines: listOf(object({ checks: object({ error: string }) })),
});
const slips = (tool, returns = record) =>
  depot({ spec: { paths: { "/slips": { get: { returns } } } }, tool: { output: ["id"], ...tool } });
const xml = (body) => ({ body, headers: { "content-type": "application/xml" } });

describe("the reason", () => {
  // biome-ignore format: one case a line
  test.for([
    [{ json: { error: { code: "W1", message: { lang: "en", value: "No bay." } } } }, "No bay."],
    [{ json: { Message: "Bad.", Elements: [{ SlipID: "s", ValidationErrors: [{ Message: "No bay." }] }] } }, "Bad.; No bay."],
    [{ json: { exception_message: "Bad.", exception_detail: [{ loc: ["body", "bay"], msg: "Unknown", input: { message: "x" } }], request_body: { message: "x" } } }, "Bad.; body.bay: Unknown"],
    [{ json: { error: { message: "Bad.", innererror: { errordetails: [{ message: "No bay." }] } } } }, "Bad.; No bay."],
    [{ json: { response: { status: { code: 7, message: "No bay." } } } }, "No bay."],
    [{ json: { fault: { faultstring: "No bay." } } }, "No bay."],
    [{ json: { issue: [{ severity: "error", diagnostics: "No bay." }] } }, "issue: No bay."],
    [{ json: { errors: { bay: { kind: "enum", message: "Unknown" } } } }, "bay: Unknown"],
    [xml('<?xml version="1.0"?><Error><Code>B</Code><Message>1 &lt; 2 &#x26; &#51;</Message></Error>'), "1 < 2 & 3"],
    [xml('<m:error xmlns:m="u"><!-- <m:message>x</m:message> --><m:code/><m:message xml:lang="en"><![CDATA[No <bay>.]]></m:message></m:error>'), "No <bay>."],
    [xml("<Response><Errors><Error><Message>One.</Message></Error><Error><Message>Two.</Message></Error></Errors></Response>"), "Error: One.; Error: Two."],
    [xml('<Response><Status code="7" message="No bay."/></Response>'), "No bay."],
    [{ json: { meta: { request_id: "r1", message: "No bay." } } }, "No bay."],
    [{ status: 403, body: "", headers: { "www-authenticate": 'Bearer realm="in, error=x", error="insufficient_scope", scope="a.write b"' } }, "insufficient_scope; it needs the scope a.write b"],
  ])("is found in %j", async ([reply, said]) => {
    const { api, call } = await slips({}, object({ id: string }));
    api.reply({ status: 400, ...reply });
    expect((await call()).text.split("The API said: ")[1]).toBe(JSON.stringify(said));
  });

  // biome-ignore format: one case a line
  test.for([
    { json: { audit: { message: "MARK" } } },
    { json: { current: { audit: { message: "MARK" } } } },
    { json: { lines: [{ checks: { error: "MARK" } }] } },
    { json: { conflict: { checks: { error: "MARK" } } } },
    { json: { current: { title: "MARK", description: "MARK", detail: "MARK" } } },
    { json: { other: { id: 1, msg: "MARK", inner: { msg: "MARK" } } } },
    { json: { others: [{ name: "MARK", errors: ["Taken."] }] } },
    { json: { a: { b: { c: { msg: "MARK" } } } } },
    { json: { debug: { msg: "MARK" } } },
    xml("<Slip><Audit><Message>MARK</Message></Audit></Slip>"),
    xml(`<Slip><${"a".repeat(60_000)} MARK`),
    xml("<html><head><title>MARK</title></head></html>"),
  ])("is never a record's field, as in %j", async (reply) => {
    const { api, call } = await slips();
    api.reply({ status: 409, ...reply });
    const result = await call();
    expect([outcome(result), result.text.includes("MARK")]).toEqual(["conflict", false]);
  });

  test("may have the name of a field that is shown", async () => {
    const { api, call } = await slips({ output: ["id", "audit.message"] });
    api.reply({ status: 400, json: { meta: { message: "No bay." } } });
    expect((await call()).text).toContain("No bay.");
  });

  test("of a 2xx is read below its top only beside the field of okWhen, and the lock names it", async () => {
    const returns = object({ id: string, status: object({ code: string, message: string }) });
    const { api, call, project } = await slips({ okWhen: { "status.code": ["0"] } }, returns);
    api.reply({ json: { status: { code: "7", message: "No bay." }, note: { message: "MARK" } } });
    expect((await call()).text).toMatch(/The API said: "No bay\."$/);
    expect(JSON.parse(project.read("toolmint.lock.json")).tools.t.reach.shownInFailures).toEqual([
      ["status", "message"],
    ]);
  });
});

describe("a rate limit's reset", () => {
  const date = "Sat, 02 Jan 2027 12:00:00 GMT";
  const now = Date.parse(date);

  // biome-ignore format: one case a line
  test.for([
    [429, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "45" }, 45],
    [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${now / 1000 + 45}` }, 45],
    [429, { "x-rate-limit-reset": `${now + 45_000}` }, 45],
    [429, { "x-ratelimit-reset-after": "44.5" }, 45],
    [429, { "acme-ratelimit-requests-remaining": "0", "acme-ratelimit-requests-reset": "2027-01-02T12:00:45Z" }, 45],
    [429, { "x-ratelimit-remaining-calls": "0", "x-ratelimit-reset-calls": "1m30s", "x-ratelimit-remaining-bytes": "9", "x-ratelimit-reset-bytes": "2h" }, 90],
    [429, { ratelimit: '"day";r=70;t=9000, "minute";r=0;t=45' }, 45],
    [429, { ratelimit: "limit=10, remaining=0, reset=45" }, 45],
    [429, { "retry-after": "60", "ratelimit-reset": "45" }, 60],
  ])("is honoured on a %i with %j", async ([status, headers, seconds]) => {
    const { api, call } = await slips();
    api.reply({ status, json: {}, headers: { date, ...headers } });
    const result = await call();
    expect([outcome(result), api.requests.length]).toEqual(["rate_limited", 1]);
    expect(result.text).toContain(`Retry after ${seconds} seconds.`);
  });

  test.for([
    [429, { "x-ratelimit-remaining": "70", "x-ratelimit-reset": "3000" }],
    [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "0.01" }],
    [503, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "3000" }],
  ])("does not keep a %i with %j from being tried again", async ([status, headers]) => {
    const { api, call } = await slips();
    api.reply({ status, json: {}, headers }, { json: { id: "s1" } });
    expect(outcome(await call())).toBe("ok");
  });
});

describe("a 2xx that fails a condition and has no message", () => {
  const slip = object({ id: string, status: string, note: string, message: string });
  const okWhen = { status: ["ACCEPT"] };
  const inEnvelope = { okWhen: { "data.status": ["ACCEPT"] }, unwrap: "data" };
  const aborted = { id: "s1", status: "ABORT", note: "MARK" };

  // biome-ignore format: one case a line
  test.for([
    [{ output: ["status", "note"] }, "status: ABORT"],
    [{ output: "all" }, "status: ABORT"],
    [{ output: ["status"], okWhen: {}, failWhen: { status: ["ABORT"] } }, "status: ABORT"],
    [{ output: { status: { as: "state", labels: { ABORT: "stopped" } } } }, "state: stopped"],
    [{ output: ["status"], ...inEnvelope }, "status: ABORT"],
    [{ output: ["id", "status"], text: "{{data.status}}" }, "status: ABORT"],
    [{ output: ["id", "status"], text: "{{data.id}}" }, undefined],
    [{ output: ["status"], where: { id: { value: "s1" } } }, undefined],
    [{ output: ["id"] }, undefined],
    [{ output: "none" }, undefined],
  ])("quotes the field if the tool shows it: %j", async ([tool, said]) => {
    const { api, call } = await slips({ okWhen, ...tool }, tool.unwrap ? object({ data: slip }) : slip);
    api.reply({ json: tool.unwrap ? { data: aborted } : aborted });
    const { text, error } = await call();
    expect([error.kind, text.split("The API said: ")[1]]).toEqual(["rejected", JSON.stringify(said)]);
  });

  test("quotes nothing in a step, whose fields its caller may keep from the model", async () => {
    const { api, generated } = await slips({ okWhen, output: ["status"] }, slip);
    api.reply({ json: aborted });
    const outer = defineTool({
      name: "outer",
      description: "Reads a slip.",
      effect: "read",
      input: z.object({}),
      execute: () => generated.t.call({}),
    });
    expect(await outer.call({})).toMatchObject({
      error: { kind: "rejected" },
      text: expect.not.stringContaining("ABORT"),
    });
  });
});
