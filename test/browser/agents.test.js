// The page of several agents, and what it draws of vouching and workflows.
import { expect, test } from "vitest";
import { twoAgents } from "../review/support.js";
import { inPath, integer, listOf, object, string } from "../support/depot.js";
import { go, names, openHtml, openSetup, title } from "./support.js";

test("one page has every agent, and says which can see a field or call an operation", async () => {
  const project = await twoAgents();
  project.write("agents/broken/toolmint.yaml", { apis: { depot: { spec: "gone.json", tools: null } } });
  const { stdout } = await project.toolmint("review", "--all", "--format", "html");
  expect(stdout).not.toContain(project.dir);
  const page = await openHtml(project, stdout);
  await title(page, "What the agents can do");
  expect(await page.innerText("main")).toMatch(/not checked\s+agents\/broken[\s\S]*Switched off: output-all/);

  await page.keyboard.press("/");
  await page.keyboard.type("email");
  expect(await page.innerText("#answers")).toMatch(
    /^1 tool\s+agents\/desk\/toolmint.yaml\s+find_crate\s+shows owner.email$/,
  );
  expect(await page.innerText("main [role=status]")).toBe("1 of 3 agents; 1 not checked");
  await page.getByLabel("Question").selectOption("Call an operation");
  expect(await page.innerText("#answers")).toBe("None.");
  await page.fill("#who", "delete /crates");
  await page.locator("#answers").getByRole("link", { name: "scrap_crate" }).click();
  await title(page, "scrap_crate");
  expect(await names(page)).toEqual(["scrap_crate"]);

  await page.goBack();
  await title(page, "What the agents can do");
  expect(await page.inputValue("#who")).toBe("delete /crates");
  await page.locator("#sections").getByRole("link", { name: "agents/desk" }).click();
  await page.getByRole("link", { name: "The model sees personal data" }).click();
  await page.reload();
  await title(page, "The model sees personal data");
  expect(await page.innerText("main")).toMatch(/line \d+ of depot.yaml/);

  await page.emulateMedia({ media: "print" });
  await page.locator("#record h1").first().waitFor();
  expect(await page.innerText("#record")).toMatch(/Not checked[\s\S]*Finds a crate[\s\S]*Scraps a crate/);
  await page.emulateMedia({ media: "screen" });
  await go(page, "agent/gone/overview", "What the agents can do");
  expect(await page.innerText("[role=alert]")).toContain("no such agent");
});

test("a write's inputs are drawn with what vouches for them, and a workflow with its steps", async () => {
  const crate = object({ id: integer, label: string, email: string });
  const body = object({ to: string, note: string, speed: { enum: ["slow", "fast"] }, kg: integer });
  const page = await openSetup({
    spec: {
      paths: {
        "/crates": { get: { returns: object({ data: listOf(crate) }) } },
        "/crates/{id}/shipments": { post: { parameters: [inPath("id", integer)], body } },
      },
    },
    tools: {
      list: {
        input: null,
        unwrap: "data",
        output: { id: null, label: null, email: { as: "contact" } },
        internal: true,
      },
      ship: {
        operation: "POST /crates/{id}/shipments",
        input: { id: { from: ["list.id", "$user"] }, to: null, note: { linksFrom: "$user" }, speed: null, kg: null },
        output: "none",
      },
    },
    top: { workflows: { stock: { description: "Counts the crates.", uses: ["list"], run: "./hooks.ts#stock" } } },
    files: { "hooks.ts": "export const stock = () => null;\n" },
  });
  expect(await page.innerText("main")).toContain("2 tools and 1 internal");
  for (const word of ["data.email", "contact"]) {
    await page.fill("#search", word);
    expect(await page.locator("#tools .why").allTextContents()).toEqual([
      "shows data.email as contact",
      "shows data.email as contact in its step list",
    ]);
  }
  await go(page, "tool/stock", "stock");
  expect(await page.innerText("main")).toMatch(/Steps[\s\S]*list\s+GET \/crates\s+Sets nothing. Sees .*email/);

  await go(page, "tool/ship", "ship");
  const rows = await page.locator("#vouching .row").allInnerTexts();
  expect(rows.map((row) => row.replace(/\s+/g, " "))).toEqual([
    "vouched id ← list.id or $user",
    "free kg",
    "links only note Its links ← $user",
    'listed speed one of "slow", "fast"',
    "steerable to",
  ]);
  await page.locator("#vouching").getByRole("link", { name: "list.id" }).click();
  await title(page, "list");
  expect(await page.innerText("main")).toContain("shown as contact");
  await go(page, "tool/ship", "ship");
});
