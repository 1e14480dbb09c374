// The import rules of ARCHITECTURE.md.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { root } from "./support/project.js";

const MAY_IMPORT = {
  runtime: [],
  adapters: ["runtime", "diagnostics/render"],
  diagnostics: [],
  whitelist: ["diagnostics", "runtime/duration", "runtime/json"],
  spec: [
    "diagnostics",
    "runtime/descriptor",
    "runtime/escape",
    "runtime/json",
    "runtime/maps",
    "runtime/media-types",
    "runtime/patterns",
    "plan/types",
  ],
  plan: ["diagnostics", "runtime", "whitelist/schema", "whitelist/named-rules", "spec"],
  emit: [
    "diagnostics",
    "runtime",
    "plan/memoised",
    "plan/types",
    "plan/value-schema",
    "plan/values/alternatives",
    "whitelist/schema",
  ],
  review: [
    "../templates",
    "diagnostics",
    "runtime",
    "plan/scope",
    "plan/types",
    "plan/value-schema",
    "plan/values/alternatives",
    "plan/descriptions",
    "plan/paths",
    "plan/path-tokens",
    "plan/memoised",
    "plan/other-paths",
    "plan/template-reads",
    "plan/vocabulary",
    "whitelist/schema",
    "whitelist/named-rules",
  ],
  policy: ["diagnostics", "runtime", "whitelist", "plan/types", "review"],
  recording: ["diagnostics", "runtime"],
  tighten: ["diagnostics", "runtime", "whitelist", "spec/load", "plan", "review", "authoring/rewrite", "project/load"],
  verify: ["diagnostics", "runtime", "spec", "plan", "review/spec-widening", "recording", "adapters/probe"],
  authoring: ["diagnostics", "runtime", "whitelist", "spec", "plan", "review", "project"],
  project: [
    "diagnostics",
    "runtime",
    "whitelist",
    "spec",
    "plan",
    "emit",
    "review",
    "policy",
    "authoring",
    "recording",
    "tighten",
    "verify",
    "adapters/probe",
  ],
  cli: [
    "diagnostics",
    "whitelist/locate",
    "runtime",
    "adapters",
    "project",
    "authoring",
    "review",
    "recording",
    "verify/report",
  ],
};

const source = path.join(root, "src");
const posix = (file) => file.replaceAll(path.sep, "/");
const files = fs
  .readdirSync(source, { recursive: true })
  .filter((file) => file.endsWith(".ts") && file.includes(path.sep))
  .map((file) => ({ file: posix(file), text: fs.readFileSync(path.join(source, file), "utf8") }));
const folderOf = (file) => file.split("/")[0];

const imports = files.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(([, target]) => [
    file,
    path.posix.join(path.posix.dirname(file), target),
  ]),
);

test("each folder imports only what it may", () => {
  const isAllowed = ([file, target]) =>
    [folderOf(file), ...MAY_IMPORT[folderOf(file)]].some((allowed) => `${target}/`.startsWith(`${allowed}/`));
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter((pair) => !isAllowed(pair)).map((pair) => pair.join(" → "))).toEqual([]);
});

test("no two folders or top-level files of the runtime import each other, even through others or for types", () => {
  const partOf = (file) => file.split("/")[1].replace(/\.ts$/, "");
  let edges = imports
    .filter(([file]) => folderOf(file) === "runtime")
    .map((pair) => pair.map(partOf))
    .filter(([from, to]) => from !== to);
  expect(edges.length).toBeGreaterThan(50);
  // Peels off the bottom layer, whose parts import nothing that is left. A circle never peels.
  for (let count; count !== edges.length; ) {
    count = edges.length;
    const importers = new Set(edges.map(([from]) => from));
    edges = edges.filter(([, to]) => importers.has(to));
  }
  expect([...new Set(edges.map((edge) => edge.join(" → ")))]).toEqual([]);
});

test("zod's internals are used in one file", () => {
  const using = files.filter(({ text }) => /\._zod\b|"zod\/v4\/core"|\.def\b/.test(text));
  expect(using.map(({ file }) => file)).toEqual(["runtime/input/zod.ts"]);
});

test("only the command prints or exits", () => {
  const printing = files.filter(({ text }) =>
    /console\.(log|error|info)\(|process\.(exit|std(out|err)\.write)/.test(text),
  );
  expect([...new Set(printing.map(({ file }) => folderOf(file)))]).toEqual(["cli"]);
});

test("planning reads no file", () => {
  const reading = files.filter(({ text }) => text.includes('"node:fs')).map(({ file }) => folderOf(file));
  expect(reading).toContain("spec");
  expect(reading.filter((folder) => ["plan", "emit", "runtime"].includes(folder))).toEqual([]);
});
