import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { root, run } from "../support/project.js";
import { palletDepot, startServer } from "./fixture.js";

test("serving needs only toolmint's own dependencies, and none of its optional peers", async () => {
  const { project } = await palletDepot();
  const installed = project.at("node_modules/toolmint");
  fs.unlinkSync(installed);
  for (const name of ["package.json", "dist"]) {
    fs.cpSync(path.join(root, name), path.join(installed, name), { recursive: true });
  }
  for (const name of Object.keys(JSON.parse(project.read("node_modules/toolmint/package.json")).dependencies)) {
    fs.mkdirSync(path.dirname(project.at(`node_modules/${name}`)), { recursive: true });
    fs.symlinkSync(path.join(root, "node_modules", name), project.at(`node_modules/${name}`), "junction");
  }

  const cli = path.join(installed, "dist/cli.js");
  const { lines } = await startServer([cli, "serve", "--config", project.config, "--http", "0"]);
  expect(lines.at(-1)).toContain("Serving 4 tools");
  const withRedis = [cli, "serve", "--config", project.config, "--redis-env", "DEPOT_REDIS"];
  await expect(startServer(withRedis, { DEPOT_REDIS: "redis://127.0.0.1:1" })).rejects.toThrow("npm install redis");
  project.write(
    "embed.js",
    'import "toolmint/search";\nconsole.log(typeof (await import("toolmint/mcp")).serveStdio);',
  );
  expect((await run(process.execPath, ["embed.js"], { cwd: project.dir })).output).toBe("function\n");
});
