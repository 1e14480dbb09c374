// Runs the JSON Schema Test Suite (draft 2020-12) through the generator and the runtime.
// Usage: node test/corpus/json-schema-suite.js <folder of the suite's .json files> [--verbose]
//
// Each schema becomes the one argument of a tool. A valid instance must reach a loopback server unchanged, and an
// invalid one must not reach it, unless a rule of docs/specs.md says otherwise.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { build } from "esbuild";
import { generate } from "toolmint";
import { createToolset } from "toolmint/runtime";
import { judge } from "./json-schema-rules.js";

const { positionals, values } = parseArgs({ allowPositionals: true, options: { verbose: { type: "boolean" } } });
const [folder] = positionals;
if (!folder) throw new Error("Usage: node test/corpus/json-schema-suite.js <folder> [--verbose]");

let received;
const server = http.createServer(async (request, response) => {
  received = await json(request);
  response.writeHead(204).end();
});
await once(server.listen(0, "127.0.0.1"), "listening");

// Inside the package, generated code finds toolmint by its own name.
const root = fileURLToPath(new URL("../..", import.meta.url));
fs.mkdirSync(path.join(root, ".cache"), { recursive: true });
const scratch = fs.mkdtempSync(path.join(root, ".cache", "suite-"));

/** The schema has a file to itself, so that `#` in it means what the suite means. */
async function toolsetFor(schema) {
  const dir = fs.mkdtempSync(path.join(scratch, "case-"));
  const body = { type: "object", required: ["value"], properties: { value: { $ref: "schema.json" } } };
  const post = { requestBody: { required: true, content: { "application/json": { schema: body } } }, responses: {} };
  const tools = { send: { operation: "POST /values", description: "Sends a value.", input: "all", output: "none" } };
  const files = {
    "schema.json": schema,
    "spec.json": { openapi: "3.1.0", info: { title: "Suite", version: "1" }, paths: { "/values": { post } } },
    "toolmint.yaml": {
      apis: { suite: { spec: "spec.json", baseUrl: `http://127.0.0.1:${server.address().port}`, tools } },
    },
  };
  if (typeof schema === "boolean") body.properties.value = schema;
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(dir, name), JSON.stringify(content));

  const { ok, diagnostics } = await generate({ config: path.join(dir, "toolmint.yaml") });
  if (!ok) return { refusal: diagnostics.find(({ severity }) => severity === "error").message };
  const outfile = path.join(dir, "tools.mjs");
  await build({
    entryPoints: [path.join(dir, "generated/index.ts")],
    outfile,
    bundle: true,
    format: "esm",
    packages: "external",
  });
  return { toolset: createToolset((await import(pathToFileURL(outfile))).tools) };
}

async function outcomeOf({ toolset, refusal }, value) {
  if (!toolset) return { outcome: "not generated", text: refusal };
  received = undefined;
  const { ok, error, text } = await toolset.call("send", { value });
  if (!ok) return { outcome: error.kind === "invalid_input" ? "refused" : error.kind, text };
  const isSame = isDeepStrictEqual(received, JSON.parse(JSON.stringify({ value })));
  return { outcome: isSame ? "sent" : "altered", text: JSON.stringify(received), sent: received.value };
}

const verdicts = new Map();
try {
  for (const file of fs.readdirSync(folder).filter((name) => name.endsWith(".json"))) {
    for (const { description, schema, tests } of JSON.parse(fs.readFileSync(path.join(folder, file), "utf8"))) {
      const subject = await toolsetFor(schema);
      for (const { description: instance, data, valid } of tests) {
        const result = await outcomeOf(subject, data);
        const verdict = judge({ schema, data, valid, ...result }) ?? "FAULT";
        verdicts.set(verdict, (verdicts.get(verdict) ?? 0) + 1);
        if (verdict === "FAULT" || values.verbose) {
          console.log(
            `${verdict} | ${file}: ${description}: ${instance} | ${valid ? "valid" : "invalid"}, ${result.outcome}: ${JSON.stringify(result.text)}`,
          );
        }
      }
      await subject.toolset?.close();
    }
  }
} finally {
  server.close();
  fs.rmSync(scratch, { recursive: true });
}
for (const [verdict, count] of [...verdicts].sort()) console.log(`${String(count).padStart(5)}  ${verdict}`);
process.exitCode = verdicts.size === 0 || verdicts.has("FAULT") ? 1 : 0;
