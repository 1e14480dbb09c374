// Turns the parts that were drawn into a spec and a whitelist, and those into tools.
import fs from "node:fs";
import { generate } from "toolmint";
import { defineTool } from "toolmint/runtime";
import * as z from "zod";
import { apiParts, CLAIMS, CREDENTIALS, HOST, TRAITS, toolParts, workflowParts } from "./parts.js";
import { OVERLAY, specOf } from "./spec.js";

const HOOKS = fs.readFileSync(new URL("hooks.js", import.meta.url), "utf8");

const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function merged(base, patch) {
  if (patch === undefined || patch === "") return base;
  if (!isMap(patch)) return patch ?? base ?? null;
  if (base === "all" || base === "none") return base;
  const entries = Object.entries(patch).map(([key, value]) => [key, merged(base?.[key], value)]);
  return { ...(isMap(base) && base), ...Object.fromEntries(entries.filter(([, value]) => value !== undefined)) };
}

/** `picks` map `owner.part` to the number of an option. */
const assemble = (owner, parts, picks, start = {}) =>
  Object.entries(parts).reduce((sum, [part, options]) => merged(sum, options[picks[`${owner}.${part}`]]), start);

function tablesOf(traits, api) {
  const body = (path) => (traits.hasEnvelope && !api.unwrap ? `data.${path}` : path);
  const paths = { body, row: (path) => body(traits.hasBareLists ? path : `items.${path}`) };
  return { tools: toolParts(traits, paths), workflows: workflowParts(paths) };
}

/** By owner, how many options each part has. */
export function optionCounts() {
  const { tools, workflows } = tablesOf({}, {});
  const named = Object.entries({ ...tools, ...workflows }).map(([name, [, parts]]) => [name, parts]);
  const owners = [["traits", TRAITS], ["host", HOST], ["claims", CLAIMS], ["api", apiParts({})], ...named];
  const counts = (parts) => Object.entries(parts).map(([part, options]) => [part, options.length]);
  return Object.fromEntries(owners.map(([owner, parts]) => [owner, counts(parts)]));
}

/** A fallback takes its primary's arguments. */
function withSharedArguments(picks) {
  if (picks["list_orders.fallback"] === undefined) return picks;
  const shared = ["statusInput", "limit", "position", "filter", "search", "window"];
  return {
    ...picks,
    ...Object.fromEntries(shared.map((part) => [`list_archive.${part}`, picks[`list_orders.${part}`]])),
  };
}

/** A user who renames an argument renames it in the guards too. */
function withRenamedGuards(entry) {
  const renamed = (byName) =>
    byName && Object.fromEntries(Object.entries(byName).map(([name, rule]) => [entry.input?.[name]?.as ?? name, rule]));
  const approval = entry.approval?.unless && { ...entry.approval, unless: renamed(entry.approval.unless) };
  return JSON.parse(
    JSON.stringify({ ...entry, approval: approval ?? entry.approval, maxTotal: renamed(entry.maxTotal) }),
  );
}

/** `[tool, path]` for each tool that an entry names, with the path of a field if it is a source. */
export const namedIn = (entry) =>
  [
    ...JSON.stringify(entry).matchAll(/"(list_orders|list_archive|index_orders|get_order|refund)(?:\.([\w.*]+))?"/g),
  ].map((match) => match.slice(1));

/** The project with these tools, and those that they name. */
export function setupOf(picks, wanted) {
  const traits = assemble("traits", TRAITS, picks);
  const start = { spec: "depot.json", baseUrl: { context: "url" } };
  if (traits.login) start.auth = { login: CREDENTIALS[traits.login][0] };
  const { auth, ...parts } = apiParts(traits);
  const api = assemble("api", parts, picks, start);
  if (auth[picks["api.auth"]]?.auth?.login) api.auth = auth[picks["api.auth"]].auth;

  const tables = tablesOf(traits, api);
  const entries = { tools: {}, workflows: {} };
  const names = new Set(wanted.map((tool) => (tool === "lookup" ? "get_order" : tool)));
  for (const name of names) {
    const kind = name in tables.tools ? "tools" : "workflows";
    const [first, own] = tables[kind][name];
    const entry = withRenamedGuards(assemble(name, own, withSharedArguments(picks), first));
    if (!api.bind) delete entry.unbound;
    entries[kind][name] = entry;
    for (const [other] of namedIn(entry)) names.add(other);
  }
  // A source must show the field that vouches.
  for (const [tool, path] of Object.values({ ...entries.tools, ...entries.workflows }).flatMap(namedIn)) {
    if (path) entries.tools[tool] = merged(entries.tools[tool], { output: { [path]: null } });
  }
  // So must a target's read, and a time as a time.
  for (const { target } of Object.values({ ...entries.tools, ...entries.workflows })) {
    for (const path of Object.keys(target?.where ?? {})) {
      const rules = path.endsWith("placed") ? { convert: "epoch-seconds" } : null;
      entries.tools.get_order = merged(entries.tools.get_order, { output: { [path]: rules } });
    }
  }
  const whitelist = { apis: { depot: { ...api, tools: entries.tools } }, workflows: entries.workflows };
  return { traits, host: assemble("host", HOST, picks), claims: assemble("claims", CLAIMS, picks), whitelist };
}

/** It passes neither its signal nor its own context to its step. */
function handWritten(tools) {
  const step = tools.find(({ name }) => name === "get_order");
  const execute = ({ id }, { context }) => step.call({ id }, { context: { ...context } });
  const input = z.object({ id: z.string() });
  return step
    ? defineTool({ name: "lookup", description: "Finds an order.", effect: "read", uses: [step], input, execute })
    : [];
}

/** The keys that lead to a line of the whitelist, by its indentation. */
function keysAt(text, line) {
  const keys = [];
  for (const each of text.split("\n").slice(0, line)) {
    const [, indent, key] = /^( *)"?([\w.*]+)"?:/.exec(each) ?? [];
    if (key) keys.splice(indent.length / 2, Infinity, key);
  }
  return keys;
}

/** Takes out the key of a tool that an error points at or, if it points at no such key, the tool. */
function takeOut({ apis, workflows }, keys, tool) {
  const entries = tool in workflows ? workflows : apis.depot.tools;
  const [key, field] = keys.includes(tool) ? keys.slice(keys.indexOf(tool) + 1) : [];
  if (/^(input|output|where)$/.test(key) && field) delete entries[tool]?.[key]?.[field];
  else if (key && !/^(operation|output|uses|args|merge)$/.test(key)) delete entries[tool]?.[key];
  else delete entries[tool];
}

/** Generates the setup in this project. What `generate` refuses is taken out, as a user might. */
export async function build(project, picks, wanted) {
  const setup = setupOf(picks, wanted);
  for (const file of ["generated", "toolmint.lock.json"]) fs.rmSync(project.at(file), { recursive: true, force: true });
  project.write("depot.json", specOf(setup.traits, setup.claims));
  project.write("no-card.json", OVERLAY);
  project.write("hooks.js", HOOKS);
  for (;;) {
    project.write("toolmint.yaml", setup.whitelist);
    const { ok, diagnostics } = await generate({ config: project.config });
    if (ok) {
      const { tools } = await project.load();
      return { ...setup, project, tools: [...tools, handWritten(tools)].flat() };
    }
    const [text, before] = [project.read("toolmint.yaml"), JSON.stringify(setup.whitelist)];
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    for (const { place, tool } of errors) if (tool) takeOut(setup.whitelist, keysAt(text, place?.line ?? 0), tool);
    if (JSON.stringify(setup.whitelist) === before) throw new Error(`generate failed: ${errors[0].message}\n${text}`);
  }
}
