// Never regenerate these fixtures: they stand for the locks that users have committed.
import fs from "node:fs";
import { check, diff, generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { withFact } from "../../src/review/upgrade.ts";
import { scratchProject } from "../support/project.js";
import { changesSince } from "./support.js";

const LOCK = "toolmint.lock.json";

function committed(name) {
  const folder = new URL(`fixtures/${name}/`, import.meta.url);
  const project = scratchProject(
    Object.fromEntries(fs.readdirSync(folder).map((file) => [file, fs.readFileSync(new URL(file, folder))])),
  );
  const edit = (file, from, to) => {
    expect(project.read(file)).toContain(from);
    project.write(file, project.read(file).replace(from, to));
  };
  return { ...project, edit };
}

test("a format 1 lock and its whitelist still open, and mean the same", async () => {
  const project = committed("format-1");
  expect(await diff({ config: project.config, base: project.at(LOCK) })).toMatchObject({ ok: true, changes: [] });

  project.edit("depot.yaml", "city: {", "door: { type: string }\n        city: {");
  project.edit("toolmint.yaml", "maxCalls: 3", "maxCalls: 4");
  const { widenings } = await generate({ config: project.config });
  expect(widenings).toEqual([{ tool: "ship_crate", message: expect.stringContaining("`address.door`") }]);
});

describe("a format 1 lock of a spec that is now read more fully", () => {
  test("is not wider, and generate brings it up to date unasked", async () => {
    const project = committed("format-1-misread");
    const changes = await changesSince(project, project.at(LOCK));
    expect(changes.filter(({ direction }) => direction === "wider")).toEqual([]);
    expect(changes.map(({ rule }) => rule)).toContain("subtypes-recorded");
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
    expect(JSON.parse(project.read(LOCK)).format).toBe(3);
    expect(await check({ config: project.config })).toMatchObject({ ok: true });
  });

  test.for([
    ["enum: [08, 1.10]", "enum: [08, 1.10, 09]", '"09"'],
    ["litres: { type: integer }", "litres: { type: integer }, owner: { type: string }", "owner"],
    ["required: [why, load]", "required: [load]", "needs why"],
    ["text/event-stream:", "text/csv:", "Accept"],
  ])("still shows a real widening: %s → %s", async ([from, to, named]) => {
    const project = committed("format-1-misread");
    project.edit("depot.yaml", from, to);
    const { widenings } = await generate({ config: project.config });
    expect(widenings[0].message).toContain(named);
  });
});

test("a format 2 lock and its whitelist still open, and mean the same", async () => {
  const project = committed("format-2");
  const changes = () => changesSince(project, project.at(LOCK));
  expect((await changes()).filter(({ rule }) => rule !== "text-changed")).toEqual([]);

  project.edit("depot.yaml", "default: mine", "default: all");
  project.edit("toolmint.yaml", "output-all: error", "output-all: note");
  const wider = (await changes()).filter(({ direction }) => direction === "wider");
  expect(wider.map(({ tool, rule }) => `${tool} ${rule}`)).toEqual([
    "null finding-lowered",
    "list_crates hidden-default-changed",
    "weigh_crate source-widened",
  ]);
  expect((await generate({ config: project.config })).widenings).toMatchObject([{ tool: "list_crates" }]);
});

describe("a format 2 lock of tools whose failures, routes and overlay it does not record", () => {
  const widenings = async (project) =>
    (await changesSince(project, project.at(LOCK))).filter(({ direction }) => direction === "wider");

  test("is no change, and generate brings it up to date unasked", async () => {
    const project = committed("format-2-implied");
    expect(await changesSince(project, project.at(LOCK))).toEqual([]);
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
    expect(JSON.parse(project.read(LOCK)).tools.get_crate.reach).toMatchObject({
      request: { otherPaths: ["/crates/export"], reserved: { query: ["debug"] } },
      unbound: ["tenant"],
      shownInFailures: [["title"]],
      removedByOverlay: [["owner", "pin"]],
      unread: [["owner"]],
    });
  });

  test.for([
    ["text: Crate", "okWhen: { code: [0] }\n        text: Crate", "`message` in a failure"],
    ["text: Crate {{data.id}}", "", "`owner`"],
    ["input: [path.id, title]", "input: [path.id, title]\n        unbound: [tenant]", "unbound from `tenant`"],
  ])("still shows an edit that is made with the upgrade: %s → %s", async ([from, to, message]) => {
    const project = committed("format-2-implied");
    project.edit("toolmint.yaml", from, to);
    expect(await widenings(project)).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining(message) }),
    );
  });

  test("is not wider where its entry no longer fits", async () => {
    const project = committed("format-2-implied");
    project.edit("depot.yaml", "getCrate", "readCrate");
    project.edit("toolmint.yaml", "getCrate", "readCrate");
    expect(await changesSince(project, project.at(LOCK))).toEqual([]);
  });
});

test("a new fact can lie in each item of a list, and makes nothing that would hold it", () => {
  const source = { where: [{ required: true }, {}], merge: { closed: true } };
  expect(withFact({ where: [{ arg: "a" }, { arg: "b" }] }, source, ["where", "*", "required"])).toEqual({
    where: [{ arg: "a", required: true }, { arg: "b" }],
  });
  expect(withFact({}, source, ["merge", "closed"])).toEqual({});
});

test("a format 3 lock and its whitelist still open, and mean the same", async () => {
  const project = committed("format-3");
  expect(await changesSince(project, project.at(LOCK))).toEqual([]);
  project.edit("depot.yaml", "/crates/export:", "/pallets/export:");
  expect((await generate({ config: project.config })).widenings.map(({ tool }) => tool)).toEqual([
    "get_crate",
    "name_crate",
  ]);
});
