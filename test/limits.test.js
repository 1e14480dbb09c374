// Input past a limit is refused by a process that has little memory, and that is ended if it hangs.
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { depot, depotFiles, depotSpec, inQuery, object, string } from "./support/depot.js";
import { root, run, scratchProject } from "./support/project.js";

const capped = (project, ...args) =>
  run(process.execPath, ["--max-old-space-size=192", path.join(root, "dist/cli.js"), ...args], {
    cwd: project.dir,
    timeout: 30_000,
  });

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const posting = (body, schemas) => ({ components: { schemas }, paths: { "/crates": { post: { body } } } });
const range = (count) => Array.from({ length: count }, (_, n) => n);
const aliasBomb = ["x-0: &a0 x", ...range(12).map((n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`)].join(
  "\n",
);
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const withText = (schema, text) => JSON.stringify(depotSpec(posting(object({ a: schema })))).replace('"HERE"', text);

describe("generate", () => {
  const choice = (n) => ({ oneOf: [object({ [`a${n}`]: string }), object({ [`b${n}`]: string })] });
  const chain = (link) => ({
    ...Object.fromEntries(range(3000).map((n) => [`L${n}`, link(ref(`L${n + 1}`))])),
    L3000: string,
  });

  test.each([
    ["aliases in a spec", { files: { "depot.json": `openapi: 3.1.0\n${aliasBomb}` } }, "aliases expand past the limit"],
    ["aliases in a whitelist", { files: { "toolmint.yaml": aliasBomb } }, "more than 2000000 values"],
    ["multiplying unions", { spec: posting({ allOf: range(30).map(choice) }) }, "limit of 2000 alternatives"],
    [
      "nested objects",
      {
        spec: posting(
          ref("L0"),
          chain((next) => object({ next })),
        ),
      },
      "limit of 500 levels",
    ],
    [
      "nested allOf",
      {
        spec: posting(
          ref("L0"),
          chain((next) => ({ allOf: [next] })),
        ),
      },
      "limit of 100 levels",
    ],
    [
      "a nested enum value",
      { files: { "depot.json": withText({ enum: ["HERE"] }, nested(100_000)) } },
      "limit of 200 levels",
    ],
    [
      "a nested default",
      { files: { "depot.json": withText({ default: "HERE" }, nested(100_000)) } },
      "limit of 200 levels",
    ],
  ])("refuses %s", async (_, setup, message) => {
    const { code, output } = await capped(scratchProject(depotFiles({ spec: posting(string), ...setup })), "generate");
    expect([code, output]).toEqual([1, expect.stringContaining(message)]);
  });

  test("refuses every tool of a chain that nests too deep, without following it for each", async () => {
    const fields = Object.fromEntries(range(40).map((n) => [`f${n}`, string]));
    const schemas = chain((next) => object({ ...fields, next }));
    const paths = Object.fromEntries(range(2000).map((n) => [`/c${n}`, { get: { returns: ref(`L${n % 500}`) } }]));
    const tools = Object.fromEntries(range(2000).map((n) => [`t${n}`, { operation: `GET /c${n}` }]));
    const { code, output } = await capped(
      scratchProject(depotFiles({ spec: { components: { schemas }, paths }, tools })),
      "generate",
    );
    expect([code, output]).toEqual([1, expect.stringContaining("limit of 500 levels")]);
  });

  test("refuses a file that is too large, without reading it", async () => {
    const project = scratchProject(depotFiles({ spec: posting(string) }));
    fs.truncateSync(project.at("depot.json"), 2 ** 31);
    expect(await capped(project, "generate")).toMatchObject({
      code: 1,
      output: expect.stringContaining("limit of 256 MiB"),
    });
  });
});

describe("call", () => {
  const spec = {
    paths: {
      "/bins": { get: { parameters: [inQuery("code", { ...string, pattern: "^(a+)+$" }), inQuery("any", {})] } },
    },
  };
  const gigabyte = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(2 ** 20, " "))));
  const endless = (status) => (_, response) => {
    const chunk = Buffer.alloc(2 ** 16, " ");
    const write = () => response.write(chunk, (error) => error || setImmediate(write));
    response.writeHead(status);
    write();
  };

  test.each([
    ["a value that makes a pattern backtrack", `{"code":"${"a".repeat(64)}!"}`, {}, "invalid_input"],
    ["nested arguments", `{"any":${nested(30_000)}}`, {}, "invalid_input"],
    [
      "a response that decompresses to 1 GiB",
      "{}",
      { body: gigabyte, headers: { "content-encoding": "gzip" } },
      "bad_response",
    ],
    ["a response without end", "{}", endless(200), "bad_response"],
    ["an error body without end", "{}", endless(400), "rejected"],
    ["a nested response", "{}", { body: nested(100_000) }, "bad_response"],
  ])("refuses %s", async (_, args, reply, kind) => {
    const { api, project } = await depot({ spec });
    api.reply(reply);
    const { code, stdout } = await capped(project, "call", "t", args, "--format", "json");
    expect([code, JSON.parse(stdout).error.kind]).toEqual([1, kind]);
  });
});
