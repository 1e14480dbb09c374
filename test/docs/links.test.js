import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/project.js";
import { otherPages, pages, proseOf } from "./pages.js";

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function linksOf(page) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "code");
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
    file: target ? path.posix.join(path.posix.dirname(page), target) : page,
    anchor,
  }));
}

test.each([...pages, ...otherPages])("the links of %s resolve", (page) => {
  const resolves = ({ file, anchor }) =>
    fs.existsSync(path.join(root, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
  expect(linksOf(page).filter((link) => !resolves(link))).toEqual([]);
});

test("the README links to every page", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(pages.filter((page) => !linked.includes(page))).toEqual(["README.md"]);
});
