// The manual's pages, as their prose and their examples.
import fs from "node:fs";
import path from "node:path";
import { root, scratchProject } from "../support/project.js";

const FENCED = /^(`{3,})(\w*)\n(.*?)^\1$/gms;

export const readFromRoot = (file) => fs.readFileSync(path.join(root, file), "utf8").replaceAll("\r\n", "\n");

export const pages = ["README.md", ...fs.readdirSync(path.join(root, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md"),
);

/** What stands beside the code, for contributors and for readers of an example. */
export const otherPages = [
  "ARCHITECTURE.md",
  "CHANGELOG.md",
  "bench/README.md",
  "test/README.md",
  ...["deploy", "fleet", "triage"].map((name) => `examples/${name}/README.md`),
];

export const proseOf = (page) => readFromRoot(page).replace(FENCED, "");

export const blocksOf = (text) =>
  [...text.matchAll(FENCED)].map(({ index, 2: language, 3: code }) => ({
    language,
    code,
    line: text.slice(0, index).split("\n").length,
  }));

/** walkthroughs.test.js runs these from top to bottom. */
const WALKTHROUGHS = ["docs/tutorial.md", "docs/recipes.md"];

/** Every fenced block in this language, on one page or on all the reference pages. */
export function examples(language, only) {
  return (only ? [only] : pages.filter((page) => !WALKTHROUGHS.includes(page))).flatMap((page) =>
    blocksOf(readFromRoot(page))
      .filter((block) => block.language === language)
      .map(({ line, code }) => ({ page, at: `${page}:${line}`, code })),
  );
}

/** A user's project with the demo's spec, and by default its whitelist. */
export const crmProject = (files = { "toolmint.yaml": readFromRoot("toolmint.yaml") }) =>
  scratchProject({ "specs/crm.yaml": readFromRoot("specs/crm.yaml"), ...files });
