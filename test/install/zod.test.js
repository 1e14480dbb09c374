// The tests of arguments and of generated code, run again in a copy of the checkout that has another zod.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root, run } from "../support/project.js";

const manifest = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
const OLDEST = manifest.peerDependencies.zod.replace("^", "");
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name)));

async function checkoutWith(version) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-zod-")));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }));
  const installed = await run("npm", ["install", "--no-save", "--prefix", ".", `zod@${version}`], { cwd: dir, env });
  expect(installed.code, installed.output).toBe(0);
  for (const part of ["dist", "package.json", "vitest.config.js", "test/support", "test/runtime", "test/emit"]) {
    fs.cpSync(path.join(root, part), path.join(dir, part), { recursive: true });
  }
  for (const name of fs.readdirSync(path.join(root, "node_modules")).filter((name) => !/^(\.|zod$)/.test(name))) {
    fs.symlinkSync(path.join(root, "node_modules", name), path.join(dir, "node_modules", name), "junction");
  }
  return { dir, node: (...args) => run(process.execPath, args, { cwd: dir, env }) };
}

test(`zod ${OLDEST} passes them, on Node and with the runtime that workers get`, async () => {
  const { dir, node } = await checkoutWith(OLDEST);
  async function passes(...files) {
    const { code, output } = await node("node_modules/vitest/vitest.mjs", "run", ...files);
    expect(code, output).toBe(0);
    expect(output).toContain(`${files.length} passed (${files.length})`);
  }
  const runtime = ["runtime/arguments.test", "runtime/zod-versions.test"];
  await passes(...runtime, "runtime/define-tool.test", "emit/validators.test", "emit/types.test");
  // An old zod tries every branch of a recursive union, so this is where counting steps has to stop it.
  fs.copyFileSync(path.join(dir, "dist/platform/web.js"), path.join(dir, "dist/platform/node.js"));
  await passes(...runtime);
});

test.each(["3.23.8", "3.25.76"])("zod %s is named as the cause", async (version) => {
  const { node } = await checkoutWith(version);
  const { code, stderr } = await node("--input-type=module", "--eval", 'import "toolmint/runtime";');
  expect(code).toBe(1);
  expect(stderr).toContain("Error: toolmint needs zod 4, but zod 3 is installed.");
});
