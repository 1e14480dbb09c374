// What the page must not leave out, since a reviewer would take silence for safety.
import fs from "node:fs";
import { reviewAll, who } from "toolmint";
import { expect, test } from "vitest";
import { agent, repository, tool } from "../fleet/support.js";
import { depotSpec, inPath, integer, object, string } from "../support/depot.js";
import { go, names, openHtml, title } from "./support.js";

const LONG = "reconcile_the_outstanding_invoices_of_every_subsidiary_by_region";
const UNBROKEN = "x".repeat(64);
const DESK = "agents/desk/toolmint.yaml";
const FAR = `agents/${"department".repeat(7)}/toolmint.yaml`;
const SOURCE = `// </script><img src=x onerror="document.title=1">\u202e\r\nexport const run = () => null;\r\n`;

const person = object({
  id: integer,
  contact: { ...string, format: "email" },
  record: object({ tax: object({ ssn: string }) }),
  extra: { type: "object", additionalProperties: string },
  [UNBROKEN]: string,
});
const spec = depotSpec({
  paths: {
    "/people/{id}": {
      parameters: [inPath("id")],
      get: { operationId: "getPerson", returns: person },
      delete: { operationId: "dropPerson" },
    },
    "/people": { get: { operationId: "getPersonList", returns: person } },
    "/wipe": { post: { operationId: "wipe" } },
    [`/${UNBROKEN}`]: { post: { operationId: "send", body: object({ to: string }, { required: ["to"] }) } },
  },
});
const workflow = (uses, more) => ({ description: "Tidies the records.", uses, run: "./code.js#run", ...more });

const desk = agent(
  {
    a_person: tool("getPerson", { output: ["id"], fallback: "spare" }),
    person: tool("getPerson", { output: ["contact"] }),
    record: tool("getPerson", { output: ["record.*"] }),
    extras: tool("getPerson", { output: ["extra.*"] }),
    spare: tool("getPerson", { output: ["id"], internal: true }),
    reset: tool("wipe", { effect: "destructive" }),
    send: tool("send", { input: { to: { from: "$user" } }, unvouched: "ask", validate: "./code.js#run" }),
    drop_quietly: tool("dropPerson", { effect: "write", internal: true }),
    drop_asked: tool("dropPerson", { effect: "write", internal: true }),
  },
  { workflows: { tidy: workflow(["drop_quietly"]), retire: workflow(["drop_asked"], { approval: true }) } },
);
const far = {
  apis: {
    [UNBROKEN]: agent({ [LONG]: tool("send"), [UNBROKEN]: tool("getPerson", { output: [UNBROKEN] }) }).apis.crm,
  },
};
const rules = {
  "no-wipes": { for: ["agents/department*"], deny: { operations: ["POST /wipe"] }, description: "Nothing is wiped." },
  "sends-are-vouched": { operations: ["send"], require: [{ from: "to" }] },
  [UNBROKEN]: { deny: { outputs: ["record.tax.snn"] } },
};

async function openFleet(prepare) {
  const project = repository({
    "apis/crm.json": spec,
    "toolmint.policy.yaml": { rules },
    [DESK]: desk,
    "agents/desk/code.js": SOURCE,
    [FAR]: far,
    "agents/broken/toolmint.yaml": "apis: 1",
  });
  prepare?.(project);
  const { html } = await reviewAll({ root: project.dir, html: true });
  return { project, html, page: await openHtml(project, html) };
}

const routeOf = (whitelist, view) => `agent/${encodeURIComponent(whitelist)}/${view}`;
const openTool = (page, name) => go(page, routeOf(DESK, `tool/${name}`), name);
const rowText = async (page, label) =>
  (await page.locator("main .row", { has: page.getByText(label, { exact: true }) }).innerText()).replace(/\s+/g, " ");

test("the fleet's search finds all that who does, and has the filters", async () => {
  const { project, page } = await openFleet();
  async function found(query) {
    await page.fill("#who", query);
    return page.$$eval("#answers .line", (lines) =>
      Object.fromEntries(lines.map((line) => [line.firstChild.textContent, line.lastChild.textContent])),
    );
  }
  expect(Object.entries(await found("ssn"))).toEqual([
    ["record", "shows record.tax.ssn"],
    ["extras", "may show it in extra.*"],
  ]);
  expect(await found("email")).toMatchObject({ person: "shows contact, whose format is email" });
  expect(await found("delete")).toMatchObject({
    reset: "calls POST /wipe, which is destructive",
    tidy: "calls DELETE /people/{id} in its step drop_quietly",
  });

  for (const [question, query] of [
    ["See a field", { output: "**.ssn" }],
    ["See a field", { output: "record.*.{ssn, vat}" }],
    ["Set an input", { input: "body.t*" }],
    ["Call an operation", { operation: "{PUT,POST} /**" }],
  ]) {
    await page.getByLabel("Question").selectOption(question);
    const listed = (await who({ root: project.dir, ...query })).agents.flatMap(({ tools }) => tools);
    expect(listed).not.toEqual([]);
    expect(Object.keys(await found(Object.values(query)[0])).sort()).toEqual(listed.map(({ name }) => name).sort());
  }

  await page.getByLabel("Filter every agent's tools").selectOption("Destructive");
  expect(Object.keys(await found(""))).toEqual(["drop_asked", "drop_quietly", "reset", "retire", "tidy"]);
  await page.getByLabel("Filter every agent's tools").selectOption("Change data, no approval");
  expect(Object.keys(await found(""))).toEqual([LONG, "drop_quietly", "send", "tidy"]);
});

test("approval and callers are told as they are", async () => {
  const { page } = await openFleet();
  await openTool(page, "send");
  expect(await rowText(page, "Approval")).toBe("Approval Needed only for a value that nothing vouches for.");
  await openTool(page, "drop_asked");
  expect(await rowText(page, "Approval")).toBe("Approval Each of its callers needs approval for every call.");
  await openTool(page, "drop_quietly");
  expect(await rowText(page, "Approval")).toBe("Approval None is needed.");
  expect(await rowText(page, "Called by")).toBe("Called by tidy approval: never");
  expect(await page.innerText("main")).toContain("tidy can call DELETE /people/{id}");
  expect(await page.innerText("main")).not.toMatch(/model (can call|sets|sees)/i);
  await openTool(page, "spare");
  expect(await rowText(page, "Called by")).toContain("a_person");
});

test("every rule is shown, kept or not, and an agent that was not checked has no clean view", async () => {
  const { page } = await openFleet();
  const states = async () => {
    const card = page.locator("main .card", { has: page.getByRole("heading", { name: /^Policies/ }) });
    return card.locator(".row > .tag").allTextContents();
  };
  expect(await states()).toEqual(["kept", "broken", "no match"]);
  await go(page, routeOf(DESK, "policies"), "Policies");
  expect(await states()).toEqual(["left out", "kept", "no match"]);
  expect(await page.innerText("main")).toMatch(/It covers send\.[\s\S]*matches nothing. Did you mean ssn\?/);
  await openTool(page, "send");
  expect(await rowText(page, "Policy rules")).toContain("sends-are-vouched");

  const broken = "agents/broken/toolmint.yaml";
  await go(page, routeOf(broken, "findings"), broken);
  expect(await page.innerText("body")).toContain("Not checked");
  expect(await page.innerText("body")).not.toMatch(/0 open|0 tools|Findings/);
  await page.emulateMedia({ media: "print" });
  await page.locator("#record h1").first().waitFor();
  expect(await page.innerText("#record")).not.toContain("0 open");
  expect(await page.innerText("#record")).toMatch(/Nothing is wiped[\s\S]*export const run/);
});

test("the source of a hook and of a workflow is shown as text", async () => {
  const { page } = await openFleet();
  for (const [name, key] of Object.entries({ send: "validate", tidy: "run" })) {
    await openTool(page, name);
    expect(await page.innerText("main")).toContain(`code.js ${key}: run · 2 lines`);
    expect(await page.textContent("main .source")).toBe(SOURCE.replace("\u202e", "\\u{202e}").replaceAll("\r", ""));
    expect(await page.locator("img").count()).toBe(0);
  }
});

test("what a hook imports is shown too, but for files that the repository does not hold as code", async () => {
  const { page, html } = await openFleet((project) => {
    const imports = ["./shared.js", "./linked.js", "./local.js", "./settings.json"].map((name) => `import "${name}";`);
    project.write("agents/desk/code.js", `${imports.join("\n")}\n${SOURCE}`);
    project.write("agents/desk/shared.js", "export const repository = 'another';");
    project.write("agents/desk/settings.json", '"kept out"');
    project.write("agents/desk/.gitignore", "local.js");
    for (const file of ["../private.js", "agents/desk/local.js"]) project.write(file, "export default 'kept out';");
    fs.symlinkSync(project.at("../private.js"), project.at("agents/desk/linked.js"));
  });
  expect(html).not.toContain("kept out");
  await openTool(page, "tidy");
  const text = await page.innerText("main");
  expect(text).toMatch(/shared.js imported · 1 line\s+export const repository/);
  for (const reason of ["it is outside the repository", "git ignores it", "it is not JavaScript or TypeScript"])
    expect(text).toContain(`Its source is not shown: ${reason}.`);
});

test("the very name is the first match, and each view has its own title", async () => {
  const { page } = await openFleet();
  const titles = [await page.title()];
  await go(page, routeOf(DESK, "api/crm"), "crm");
  titles.push(await page.title());
  await page.getByLabel("Search operations").fill("/people");
  expect(await page.locator("main .row code").first().innerText()).toBe("GET /people");
  await page.fill("#search", "ssn");
  expect(await page.innerText("#count")).toBe("1 of 11 tools, and 1 that may match");
  await page.fill("#search", "person");
  expect((await names(page)).slice(0, 2)).toEqual(["person", "a_person"]);
  await page.keyboard.press("Enter");
  await title(page, "person");
  expect([...titles, await page.title()]).toEqual([
    "What the agents can do · Agent permissions: 3 agents",
    `crm · ${DESK} · Agent permissions: 3 agents`,
    `person · ${DESK} · Agent permissions: 3 agents`,
  ]);
});

test.for([1360, 860, 340])("long names stay inside their boxes, at %d px", async (width) => {
  const { page } = await openFleet();
  await page.setViewportSize({ width, height: 900 });
  const overflowing = () =>
    page.$$eval("html, main, aside, nav, nav a, .card, .row, .field, .line", (boxes) =>
      boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.outerHTML.slice(0, 80)),
    );
  await page.fill("#who", "x");
  expect(await overflowing()).toEqual([]);
  for (const [view, heading] of [
    ["overview", "What the agent can do"],
    [`api/${UNBROKEN}`, UNBROKEN],
    ["findings", "Findings"],
    [`tool/${UNBROKEN}`, UNBROKEN],
    ["policies", "Policies"],
    [`tool/${LONG}`, LONG],
  ]) {
    await go(page, routeOf(FAR, view), heading);
    expect.soft(await overflowing(), view).toEqual([]);
  }
});
