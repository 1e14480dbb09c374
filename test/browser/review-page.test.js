import { expect, test } from "vitest";
import { generated, rewrite } from "../review/support.js";
import { depotFiles, inPath, inQuery, integer, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { names, open, title } from "./support.js";

const crate = object({ id: integer, owner: object({ name: string, email: string, password: string }) });
const depot = (output) => ({
  spec: {
    paths: {
      "/crates": { get: { parameters: [inQuery("q"), inQuery("tenant"), inQuery("debug")], returns: crate } },
      "/crates/{id}": { delete: { parameters: [inPath("id")] }, put: { summary: "Replace a crate" } },
    },
  },
  tools: {
    find_crate: { description: "Finds a crate by its label.", input: { q: null, tenant: { context: "org" } }, output },
    scrap_crate: { operation: "DELETE /crates/{id}", input: null, output: "none" },
  },
});

test("shows operations, changes, findings and each field's state", async () => {
  const project = await generated(depot(["id"]));
  rewrite(project, depot(["id", "owner.email"]));
  const page = await open(project, { base: project.at("toolmint.lock.json") });
  expect(await page.innerText("main")).toMatch(/2 of 3 allowed[\s\S]*The model sees personal data/);
  expect(await page.innerText("main")).toContain("Shows owner.email.");

  await page.getByRole("link", { name: "API: depot" }).click();
  await page.getByLabel("Filter operations").selectOption("Not allowed");
  expect(await page.locator("main .row code").allTextContents()).toEqual(["PUT /crates/{id}"]);

  await page.getByLabel("Filter tools").selectOption("Wider");
  expect(await names(page)).toEqual(["find_crate"]);
  await page.click("#tools a");
  await title(page, "find_crate");
  const states = await page.$$eval(".field", (rows) =>
    rows.map((row) => [row.firstChild.textContent, row.lastChild.textContent]),
  );
  expect(Object.fromEntries(states)).toEqual({
    ...{ q: "model sets", tenant: "host sets", debug: "hidden" },
    ...{ id: "shown", owner: "in part", email: "shown", name: "withheld", password: "withheld" },
  });
  await page.getByText("The exact definition").click();
  expect(JSON.parse(await page.innerText(".fold pre"))).toMatchObject({ description: "Finds a crate by its label." });
});

test("works by keyboard", async () => {
  const page = await open(scratchProject(depotFiles(depot(["id"]))));
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("/", "ArrowDown", "ArrowDown", "Enter");
  await title(page, "scrap_crate");
  await press("/");
  await page.keyboard.type("label");
  expect(await names(page)).toEqual(["find_crate"]);
  await press("Enter");
  await title(page, "find_crate");
  await press("Tab", "Tab", "Enter");
  await page.locator(".field", { hasText: "password" }).waitFor();
  await page.goBack();
  await title(page, "scrap_crate");
});

test("shows a spec's text as text", async () => {
  const text = '</script><img src=x onerror="document.title=1">`<b>';
  const operation = {
    summary: text,
    parameters: [inQuery("q", string, { description: text })],
    returns: object({ [text]: string }),
  };
  const spec = { info: { title: text, version: "1" }, paths: { "/crates": { get: operation } } };
  const page = await open(scratchProject(depotFiles({ spec, tool: { description: `${text}\u202e` } })));
  for (const [route, heading] of [
    ["api/depot", "depot"],
    ["tool/t", "t"],
    ["tool/__proto__", "What the agent can do"],
  ]) {
    await page.evaluate((hash) => location.assign(hash), `#${route}`);
    await title(page, heading);
    expect(await page.innerText("main")).toContain(text);
    expect(await page.innerText("main")).not.toContain("\u202e");
    expect(await page.locator("img").count()).toBe(0);
  }
});

test("draws only what is asked for, at 1,000 tools", async () => {
  const numbers = Array.from({ length: 1000 }, (_, index) => index);
  const paths = Object.fromEntries(numbers.map((n) => [`/bays/${n}`, { get: { returns: crate } }]));
  const tools = Object.fromEntries(
    numbers.map((n) => [`bay_${n}`, { operation: `GET /bays/${n}`, output: ["owner.email"] }]),
  );
  const page = await open(scratchProject(depotFiles({ spec: { paths }, tools })));
  await page.locator("#sections").getByText("Findings").click();
  await page.getByRole("button", { name: "Show more" }).click();
  expect(await page.locator("main .row").count()).toBe(200);
  expect(await page.locator("*").count()).toBeLessThan(8000);
  await page.fill("#search", "bays/99");
  expect(await page.innerText("#count")).toBe("11 of 1,000 tools");
});
