// Finding things on the page, coming back to them, and printing them all.
import { expect, test } from "vitest";
import { commitAll } from "../review/support.js";
import { depotFiles, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { run, scratchProject } from "../support/project.js";
import { go, names, open, openSetup, title } from "./support.js";

const crate = object({ id: integer, owner: object({ name: string, email: string }) });
const reasons = (page) =>
  page.$$eval("#tools a", (all) =>
    all.map((a) => `${a.firstChild.textContent}: ${a.querySelector(".why")?.textContent}`),
  );

/** Each tool has one finding, and the last one's is waived. */
function bays(count) {
  const tools = Array.from({ length: count }, (_, n) => [
    `bay_${n}`,
    {
      description: `Counts the crates in bay ${n}.`,
      output: ["owner.email"],
      waive: n === count - 1 ? { "personal-output": "Support needs it." } : null,
    },
  ]);
  const spec = { paths: { "/bays": { get: { returns: crate } } } };
  return { spec, tools: Object.fromEntries(tools), top: { review: { maxTools: count } } };
}

test("a search finds fields under all and .*, and says why each tool matches", async () => {
  // More fields than a tree lists, before the one that is searched for.
  const filler = Object.fromEntries(Array.from({ length: 450 }, (_, n) => [`f${n}`, string]));
  const person = { $ref: "#/components/schemas/Person" };
  const spec = {
    components: { schemas: { Person: object({ email: string, boss: person }) } },
    paths: {
      "/crates": { get: { parameters: [inQuery("email")], returns: crate } },
      "/logs": { get: { returns: listOf(object({ ...filler, entry: object({ author: person, signer: person }) })) } },
    },
  };
  const tools = {
    deep: { operation: "GET /logs" },
    named: { input: null, output: ["owner.email"] },
    renamed: { input: { email: { as: "who" } }, output: ["id"] },
    subtree: { input: null, output: ["owner.*"] },
    told: { input: null, output: ["id"], description: "Sends no email." },
    withheld: { input: null, output: ["owner.name"] },
  };
  const page = await openSetup({ spec, tools });
  await page.fill("#search", "Email");
  expect(await reasons(page)).toEqual([
    "deep: shows entry.author.email",
    "named: shows owner.email",
    "renamed: sets query.email as who",
    "subtree: shows owner.email",
    "told: in its description",
  ]);
  await page.fill("#search", "signer.email logs");
  expect(await reasons(page)).toEqual(["deep: shows entry.signer.email; calls GET /logs"]);
});

test("the lists of risky tools go by the method, and by every call", async () => {
  const post = { body: object({ kg: integer }) };
  const spec = { paths: { "/crates": { get: {}, post, delete: {} } } };
  const tools = {
    asks: { operation: "POST /crates", approval: true },
    asks_sometimes: { operation: "POST /crates", approval: { unless: { kg: { maximum: 5 } } } },
    delete_as_read: { operation: "DELETE /crates", effect: "read" },
    delete_as_write: { operation: "DELETE /crates", effect: "write", approval: true },
    reads: {},
  };
  const page = await openSetup({ spec, tools });
  const listed = async (filter) => {
    await page.getByLabel("Filter tools").selectOption(filter);
    return names(page);
  };
  expect(await listed("Destructive")).toEqual(["delete_as_read", "delete_as_write"]);
  expect(await listed("Reads")).toEqual(["reads"]);
  expect(await listed("Change data, no approval")).toEqual(["asks_sometimes", "delete_as_read"]);
  expect((await reasons(page))[0]).toMatch(/needs approval unless kg: .*5/);
  expect(await page.innerText(".figures")).toMatch(/1\s+tool reads\s+4\s+tools change data\s+2\s+of those/);
});

test("a finding has a link, and a link to what is gone says so", async () => {
  const page = await openSetup(bays(2));
  expect(await page.innerText(".figures")).toMatch(/1\s+finding, 0 errors/);
  await page.getByRole("link", { name: "The model sees personal data" }).click();
  const link = page.url();
  expect(link).toMatch(/#finding\/personal-output\?tool=bay_0&subject=owner\.email$/);
  await page.goto("about:blank");
  await page.goto(link);
  await title(page, "The model sees personal data");
  expect(await page.locator("main .row a code").allTextContents()).toEqual(["bay_0"]);

  for (const [route, said] of [
    ["tool/bay_9", "no tool named bay_9"],
    ["tool/%E0%", "no tool named"],
    ["api/dock", "no API named dock"],
    ["finding/personal-output?tool=bay_9", "no such finding"],
    ["changes", "no changes"],
  ]) {
    await go(page, route, "What the agent can do");
    await page.getByRole("alert").getByText(said).waitFor();
  }
});

test.for([1360, 375])("Back and reload keep the search, the filters and the position, at %d px", async (width) => {
  const page = await openSetup(bays(130));
  await page.setViewportSize({ width, height: 700 });
  await page.fill("#search", "bay_1");
  await page.getByLabel("Filter tools").selectOption("With findings");
  await go(page, "findings", "Findings");
  await page.getByLabel("Search findings").fill("email");
  await page.getByLabel("Filter findings").selectOption("warning");
  await page.getByRole("button", { name: "Show more" }).click();
  const link = page.locator("main .row a:has(code)").nth(115);
  await link.scrollIntoViewIfNeeded();
  const state = async () => ({
    controls: await page.$$eval("input, select", (all) => all.map(({ value }) => value)),
    tools: await page.innerText("#count"),
    rows: await page.locator("main .row").count(),
    top: Math.round((await link.boundingBox()).y),
  });
  const before = await state();
  expect(before).toMatchObject({ controls: ["bay_1", "", "With findings", "email", "warning"], rows: 130 });

  const tool = await link.innerText();
  await link.click();
  await title(page, tool);
  await page.fill("#search", "another");
  await page.goBack();
  await title(page, "Findings");
  expect(await state()).toEqual(before);
  await page.reload();
  expect(await state()).toEqual(before);
});

test("the keyboard goes on from the first row that Show more adds", async () => {
  const page = await openSetup(bays(12));
  await page.getByRole("button", { name: "Show more" }).press("Enter");
  await page.keyboard.press("Tab");
  expect(await page.locator("main .row:has(.title)").nth(8).locator(":focus").count()).toBe(1);
});

test("printing gives the whitelist, the commit, every finding and every tool, from any view", async () => {
  const project = scratchProject(depotFiles(bays(120)));
  await commitAll(project.at(".."));
  const commit = (await run("git", ["rev-parse", "HEAD"], { cwd: project.dir })).stdout.trim();
  const page = await open(project);
  await go(page, "tool/bay_3", "bay_3");
  await page.fill("#search", "bay_3");
  const pdf = (await page.pdf()).toString("latin1");
  expect(pdf.match(/\/Type \/Page\b/g).length).toBeGreaterThan(20);

  await page.emulateMedia({ media: "print" });
  const text = await page.innerText("body");
  expect(text).toMatch(new RegExp(`Whitelist\\s+app/toolmint.yaml\\s+Commit\\s+${commit}\\n`));
  expect(text.match(/The model sees personal data/g)).toHaveLength(120);
  expect(text).toContain("Reason: Support needs it.");
  expect(new Set(text.match(/Counts the crates in bay \d+/g)).size).toBe(120);
  expect(text.match(/Shown\s+owner.email\s+Withheld\s+id, owner.name/g)).toHaveLength(120);
  expect(text).not.toContain("Show more");
});

test("the printed record says when the commit is not the whole story", async () => {
  const project = scratchProject(depotFiles(bays(1)));
  const commitLine = async () => {
    const page = await open(project);
    await page.emulateMedia({ media: "print" });
    return page.locator("#record .row", { hasText: "Commit" }).innerText();
  };
  await commitAll(project.dir);
  expect(await commitLine()).toMatch(/^Commit\s+[\da-f]{40}$/);
  project.write("toolmint.yaml", depotFiles(bays(2))["toolmint.yaml"]);
  expect(await commitLine()).toContain("with changes that are not committed");
});
