// Never regenerate these fixtures: they stand for what users have committed and stored.
import fs from "node:fs";
import { check, checkAll, diff, generate, loadTools } from "toolmint";
import { createToolset } from "toolmint/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { mockApi } from "../support/mock-api.js";
import { scratchProject } from "../support/project.js";
import { changesSince, commitAll } from "./support.js";

const LOCK = "toolmint.lock.json";

function committed(name) {
  const project = scratchProject({ ".gitignore": "node_modules\n" });
  fs.cpSync(new URL(`fixtures/${name}/`, import.meta.url), project.dir, { recursive: true });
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

describe("a format 2 project with hooks, filters, a workflow and a policy", () => {
  async function changesSinceHead({ config }) {
    const { ok, changes } = await diff({ config, base: "HEAD" });
    expect(ok).toBe(true);
    return changes;
  }

  test("upgrades by generate alone, with no change before or after", async () => {
    const project = committed("format-2-hooks");
    await commitAll(project.dir);
    expect(await changesSinceHead(project)).toEqual([]);
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
    expect(await changesSinceHead(project)).toEqual([]);
    expect(await checkAll({ root: project.dir })).toMatchObject({ ok: true, diagnostics: [] });
  });

  test("still shows an edit, made with the upgrade, of a file that its hooks import", async () => {
    const project = committed("format-2-hooks");
    await commitAll(project.dir);
    project.edit("lib/limits.ts", "80", "8000");
    await generate({ config: project.config });
    expect(await changesSinceHead(project)).toContainEqual(
      expect.objectContaining({ direction: "wider", message: expect.stringContaining("lib/limits.ts") }),
    );
  });

  test("goes on with a saved run, under its caps and with its vouched values", async () => {
    const project = committed("format-2-hooks");
    await generate({ config: project.config });
    const api = await mockApi();
    api.reply({ status: 204 });
    const asked = [];
    const toolset = createToolset(await loadTools(project.config), {
      apis: { depot: { baseUrl: api.origin } },
      approve: ({ input }) => asked.push(input.fee) > 0,
    });
    onTestFinished(() => toolset.close());
    // It listed crates 7, 8 and 9, and shipped one for 30.5. Its user named crate 12 and the dock South.
    const run = toolset.startRun({ context: { site: "east" }, restore: JSON.parse(project.read("snapshot.json")) });
    const calls = [
      [{ crate: 10, dock: "North", fee: 1 }, "crate must be"],
      [{ crate: 7, dock: "West", fee: 1 }, "crate and dock"],
      [{ crate: 7, dock: "North", fee: 1, note: "See https://depot.example/c/10" }, "/c/10"],
      [{ crate: 7, dock: "North", fee: 70 }, "69.5 is left"],
      [{ crate: 7, dock: "North", fee: 19, note: "See https://Depot.example/c/7" }, "Done."],
      [{ crate: 8, dock: "007", fee: 2, note: "See depot.example/c/8" }, "Done."],
      [{ crate: 12, dock: "South", fee: 3 }, "Done."],
      [{ crate: 9, dock: "West", fee: 1 }, "its limit of 4"],
    ];
    for (const [args, text] of calls) expect((await run.call("ship_crate", args)).text).toContain(text);
    expect(asked).toEqual([2, 3]);
    expect(api.requests).toHaveLength(3);
  });
});

test.for(["format-1", "format-2-hooks"])(
  "the generated code of %s is not loaded, and says what to do",
  async (name) => {
    await expect(loadTools(committed(name).config)).rejects.toMatchObject({
      message: expect.stringContaining("was generated by an older toolmint"),
      diagnostic: { hint: "Run `toolmint generate`." },
    });
  },
);

test("a format 3 lock and its whitelist still open, and mean the same", async () => {
  const project = committed("format-3");
  expect(await changesSince(project, project.at(LOCK))).toEqual([]);
  project.edit("depot.yaml", "/crates/export:", "/pallets/export:");
  expect((await generate({ config: project.config })).widenings.map(({ tool }) => tool)).toEqual([
    "get_crate",
    "name_crate",
  ]);
});
