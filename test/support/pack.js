import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { root } from "./project.js";

/**
 * Packs the package as it is built, into `dir`, and gives npm's report. It packs a copy with no `prepare`, which npm 10
 * runs even under --ignore-scripts: that would delete dist/ under any other suite.
 */
export function pack(dir, env) {
  const copy = path.join(dir, "package");
  fs.cpSync(root, copy, {
    recursive: true,
    filter: (file) => !["node_modules", ".git", ".cache"].includes(path.basename(file)),
  });
  const npm = (...args) => execFileSync("npm", [...args, "--no-update-notifier"], { cwd: copy, env, encoding: "utf8" });
  npm("pkg", "delete", "scripts.prepare");
  const [report] = Object.values(JSON.parse(npm("pack", "--json", "--pack-destination", dir)));
  fs.rmSync(copy, { recursive: true });
  return report;
}
