import { describe, expect, test } from "vitest";
import { inQuery, integer, object, string } from "../support/depot.js";
import { refused } from "./support.js";

const needed = (name, schema = string) => inQuery(name, schema, { required: true });
const state = (...members) => needed("state", { ...string, enum: members });

/** `grown` adds a widening that no edit asks for. */
const crates =
  ({ parameters = [], body, owner = { name: string }, ...setup }) =>
  (grown) => {
    const operation = {
      parameters: [grown ? state("open", "lost") : state("open"), ...parameters],
      body,
      returns: object({ id: integer, owner: object(owner) }),
    };
    const paths = {
      "/crates": { [body ? "post" : "get"]: operation },
      "/bays": { get: { parameters: [needed("who")] } },
    };
    return { spec: { paths }, files, ...setup, tool: { input: null, output: ["id"], ...setup.tool } };
  };
const files = { "hooks.ts": "export const tell = (_, data) => data.owner.name;" };

const plain = crates({});
const withRegion = (rules, more) =>
  crates({ parameters: [needed("region")], tool: { input: { region: rules } }, ...more });
const addressed = (fields, input) => {
  const address = object(fields, { required: Object.keys(fields) });
  return crates({ body: object({ address }, { required: ["address"] }), tool: { input } });
};
const owned = (owner, output, more) => crates({ owner, tool: { output, ...more } });
const renamed = (more) => [
  owned({ name: string }, ["owner.name"], more),
  owned({ title: string }, { "owner.title": { as: "name" } }, more),
];
const vouching = (owner, output) => {
  const send = { operation: "GET /bays", input: { who: { from: "t.owner.name" } }, output: "none" };
  return crates({ owner, tools: { t: { operation: "GET /crates", input: null, output }, send } });
};
const both = { name: string, title: string };

// biome-ignore format: one edit a line
describe.for([
  ["fixes a new required input", plain, withRegion({ value: "north" })],
  ["binds it to the context", plain, withRegion({ context: "region" })],
  ["binds it in the API", plain, withRegion(null, { tool: {}, api: { bind: { region: { env: "REGION" } } } })],
  ["copies another input to it", plain, withRegion({ sameAs: "state" })],
  ["builds it by a template", plain, withRegion({ template: "zone-{{zone}}", args: { zone: { enum: ["a"] } } })],
  ["names it", plain, withRegion(null)],
  ["renames and limits it", plain, withRegion({ as: "zone", enum: ["north"] })],
  ["names one whose argument is spelt otherwise", plain, crates({ parameters: [needed("sub-zone")], tool: { input: ["query.sub-zone"] } })],
  ["binds a new required field", addressed({ bay: string }, null), addressed({ bay: string, site: string }, { "address.site": { context: "site" } })],
  ["names a new required field", addressed({ bay: string }, null), addressed({ bay: string, site: string }, { "address.site": { maxLength: 3 } })],
  ["binds it, where an output has been renamed", renamed()[0], withRegion(null, { owner: { title: string }, tool: { input: { region: { value: "north" } }, output: ["owner.title"] } })],
  ["keeps a renamed output's name", ...renamed()],
  ["keeps it for a template", ...renamed({ text: "Is {{data.owner.name}}" })],
  ["keeps it for a hook", ...renamed({ text: "./hooks.ts#tell" })],
  ["keeps it for another tool's from", vouching({ name: string }, ["owner.name"]), vouching({ title: string }, { "owner.title": { as: "name" } })],
  ["gives a source's name to another field", vouching(both, ["owner.name"]), vouching(both, { "owner.title": { as: "name" } })],
  ["renames a field under a hook, where an input has gone", crates({ parameters: [inQuery("q")], tool: { input: ["q"], output: ["owner.name"], text: "./hooks.ts#tell" } }), owned({ name: string }, { "owner.name": { as: "who" } }, { text: "./hooks.ts#tell" })],
])("an edit that %s", ([, locked, edited]) => {
  test("needs no --accept, and hides no widening of the spec's", async () => {
    expect(await refused(locked(), edited())).toEqual([]);
    expect(await refused(locked(), edited(true))).toEqual([expect.stringContaining("lost")]);
  });
});

test("a new required input is the spec's doing, unless the edit is about that input", async () => {
  const parameters = [needed("region"), needed("site")];
  const binding = crates({ parameters, tool: { input: { region: { value: "north" } } } });
  expect(await refused(plain(), binding())).toEqual([expect.stringContaining("can set `site`")]);
});

test("an edit and the spec that loosen one input are told apart, under any name", async () => {
  const limited = (maximum, rules) =>
    crates({ parameters: [needed("n", { ...integer, maximum })], tool: { input: { n: rules } } })();
  const before = limited(5, { minimum: 2 });
  expect(await refused(before, limited(9, { minimum: 1, maximum: 5 }))).toEqual([]);
  for (const as of [undefined, "size"]) {
    expect(await refused(limited(5, { maximum: 3 }), limited(9, { as }))).toEqual([]);
    expect(await refused(before, limited(9, { minimum: 1, as }))).toEqual([expect.stringContaining("maximum")]);
  }
});
