// Never regenerate these fixtures: they stand for the locks that users have committed.
import fs from "node:fs";
import { check, diff, generate } from "toolmint";
import { describe, expect, test } from "vitest";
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
    expect(JSON.parse(project.read(LOCK)).format).toBe(2);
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
