import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/project.js";
import { proseOf, readFromRoot } from "./pages.js";

test("the source has each message that the troubleshooting page quotes", () => {
  const source = fs
    .readdirSync(path.join(root, "src"), { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFromRoot(`src/${file}`))
    .join("\n");
  const [symptoms] = proseOf("docs/troubleshooting.md").split("## Trace a call");
  const firstCells = symptoms.match(/^\| `[^|]+/gm).join("");
  // `…` stands for a name.
  const quoted = [...firstCells.matchAll(/`([^`]+)`/g)].flatMap(([, message]) => message.split(" … "));
  expect(quoted.length).toBeGreaterThan(20);
  expect(quoted.filter((words) => !source.includes(words))).toEqual([]);
});
