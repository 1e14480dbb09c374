// What the page says of one tool must be true.
import { expect, test } from "vitest";
import { generated, rewrite } from "../review/support.js";
import { inQuery, integer, listOf, object, string } from "../support/depot.js";
import { go, open, openSetup } from "./support.js";

async function toolPage(operation, tool, method = "post") {
  const page = await openSetup({ spec: { paths: { "/crates": { [method]: operation } } }, tool });
  await go(page, "tool/t", "t");
  return page;
}

/** Each drawn field's name → its state, and its details. */
const fieldsOf = async (page) =>
  Object.fromEntries(
    await page.$$eval(".field", (rows) =>
      rows.map((row) => [row.firstChild.textContent, [row.lastChild.textContent, row.children[1].textContent]]),
    ),
  );
const rowText = (page, label) => page.locator(`main .row:has(> span:text-is("${label}")) > div`).innerText();

test("tells what the model fills from what the host sets", async () => {
  const parameters = ["q", "label", "echo", "org", "owner"].map((name) => inQuery(name));
  const body = object({ audit: object({ by: string }) });
  const input = {
    q: { template: "bay:{{bay}}", args: { bay: { pattern: "[a-z]+" } } },
    label: { as: "title" },
    echo: { sameAs: "label" },
    org: { context: "org" },
    owner: { sameAs: "org" },
    "audit.by": { context: "user" },
  };
  const page = await toolPage({ parameters, body }, { input });
  expect(await fieldsOf(page)).toEqual({
    q: ["model fills", "query · string · ← template bay:{{bay}}"],
    label: ["model sets", "query · string · from the argument title"],
    echo: ["model fills", "query · string · ← same as query.label"],
    org: ["host sets", "query · string · ← context org"],
    owner: ["host sets", "query · string · ← same as query.org"],
    audit: ["host sets", "body · object"],
    by: ["host sets", "string · ← context user"],
  });
  expect((await rowText(page, "Model fills")).match(/^\S+/gm).sort()).toEqual(["query.echo", "query.q"]);
  expect(await rowText(page, "Host sets")).not.toMatch(/query\.(q|echo) /);
  expect(await rowText(page, "Arguments")).toContain("title string · optional · sent as query.label");
});

test("shows limits on nested fields and on items", async () => {
  const body = object({ body: string, tags: listOf(string), lines: listOf(object({ kg: integer })) });
  const input = {
    body: { maxLength: 40, required: true },
    tags: { items: { enum: ["cold", "dry"] }, required: true },
    "lines.kg": { maximum: 5, required: true },
  };
  const page = await toolPage({ body }, { input });
  expect(await fieldsOf(page)).toMatchObject({
    body: ["model sets", expect.stringContaining("maxLength 40")],
    tags: ["model sets", expect.stringContaining('each item: one of "cold", "dry"')],
    kg: ["model sets", "integer · maximum 5"],
  });
  expect(await rowText(page, "Arguments")).toContain("lines.kg: maximum 5");
});

test("shows response headers beside the whole body", async () => {
  const page = await toolPage({ returns: object({ id: integer }) }, { outputHeaders: ["X-Total"] }, "get");
  expect(await page.innerText("main")).toContain("Kept: the whole response, header X-Total");
});

test("an object is shown only in part if anything below it is withheld", async () => {
  const returns = object({
    bay: object({ owner: object({ name: string, pin: string }) }),
    size: object({ w: integer }),
  });
  const page = await toolPage({ returns }, { output: ["bay.owner.name", "size.*"] }, "get");
  const states = Object.entries(await fieldsOf(page)).map(([name, [state]]) => `${name}: ${state}`);
  expect(states).toEqual(["bay: in part", "owner: in part", "name: shown", "pin: withheld", "size: shown", "w: shown"]);
});

test("right-to-left text keeps its direction and its joiners", async () => {
  const persian = "جعبه\u200cها را می\u200cشمارد ⚠\ufe0f 👩\u200d🏭";
  const spec = {
    paths: { "/crates": { get: { summary: persian, parameters: [inQuery("q", string, { description: persian })] } } },
  };
  const project = await generated({ spec });
  rewrite(project, { spec, tool: { description: `${persian} a\u200cb` } });
  const page = await open(project, { base: project.at("toolmint.lock.json") });
  const directions = () =>
    page
      .locator("main")
      .getByText(persian)
      .evaluateAll((all) => all.map((each) => getComputedStyle(each).direction));

  await go(page, "api/depot", "depot");
  expect(await directions()).toEqual(["rtl"]);
  await go(page, "tool/t", "t");
  // The change, the description, and the argument's description.
  expect(await directions()).toEqual(["rtl", "rtl", "rtl"]);
  expect(await rowText(page, "Description")).toBe(`${persian} a\\u{200c}b`);
});

test("on a phone, a tool opens at its heading and names wrap between words", async () => {
  const long = "default_allow_maintainer_edit_on_every_protected_branch";
  const returns = object({ repository: object({ permissions: object({ [long]: string, authorization: string }) }) });
  const tools = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`count_crates_in_the_bay_numbered_${n}`, {}]));
  const page = await openSetup({ spec: { paths: { "/crates": { get: { returns } } } }, tools });
  await page.setViewportSize({ width: 375, height: 400 });
  const headingTop = async () => (await page.locator("h1").boundingBox()).y;

  for (const _ of ["first visit", "the view that is open"]) {
    await page.click("#tools a");
    await expect.poll(headingTop).toSatisfy((top) => top >= 0 && top < 60);
  }
  await page.locator("summary.field", { hasText: "permissions" }).click();
  await page.locator(".field", { hasText: long }).waitFor();
  const brokenWords = await page.$$eval(".field > code, h1", (all) =>
    all.flatMap((element) =>
      [...element.childNodes].flatMap((word) => {
        const range = document.createRange();
        range.selectNode(word);
        return range.getClientRects().length > 1 ? word.textContent : [];
      }),
    ),
  );
  expect(brokenWords).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
});
