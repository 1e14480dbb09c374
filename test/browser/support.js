// Runs in Chromium: the one on PATH, or at CHROMIUM. With SCREENSHOTS=folder, each test leaves a picture there.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { review } from "toolmint";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { errorsOf } from "../review/support.js";
import { depotFiles } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

const onPath = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, "chromium"));
let browser;

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error("Install chromium, or set CHROMIUM to a Chromium's path.");
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser?.close());

export async function open(project, options) {
  const result = await review({ config: project.config, html: true, ...options });
  expect(errorsOf(result)).toEqual([]);
  return openHtml(project, result.html);
}

/** The test fails if the page logs an error or asks for anything but itself. */
export async function openHtml(project, html) {
  project.write("review.html", html);
  const url = pathToFileURL(project.at("review.html")).href;
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  page.setDefaultTimeout(15_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  onTestFinished(async ({ task }) => {
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${task.name}.png`) });
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const openSetup = (setup) => open(scratchProject(depotFiles(setup)));
export const names = (page) => page.locator("#tools a .name").allTextContents();
export const title = (page, name) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor();

export async function go(page, route, heading) {
  await page.evaluate((hash) => location.assign(hash), `#${route}`);
  await title(page, heading);
}
