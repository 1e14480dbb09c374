// toolmint as a stranger gets it: installed outside the checkout, from a tarball or from git.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect } from "vitest";
import { condaBin } from "../servers/processes.js";
import { depotSpec, inPath, object, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { pack } from "../support/pack.js";
import { run } from "../support/project.js";

// npm hands its own settings to scripts, and they would point the user's npm at this checkout.
const userEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name)));
userEnv.PATH = process.env.PATH.split(path.delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(path.delimiter);

export const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-install-")));
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));
export const packed = pack(home, userEnv);
export const tarball = path.join(home, packed.filename);

export async function must(line, cwd, env = {}) {
  const { code, output, stdout } = await run("bash", ["-c", line], { cwd, env: { ...userEnv, ...env } });
  expect(code, `${line}\n${output}`).toBe(0);
  return stdout;
}

const spec = depotSpec({
  paths: {
    "/bins/{id}": {
      get: {
        operationId: "getBin",
        summary: "Reads one bin.",
        parameters: [inPath("id")],
        returns: object({ id: string, label: string }),
      },
    },
  },
});

const program = (extension) => `
import { createToolset } from "toolmint/runtime";
import { getBin, tools } from "./generated/index.${extension}";

getBin.call({ id: "b7" }).then((result) => {
  const label: string | undefined = result.ok ? result.data.label : result.text;
  // @ts-expect-error The spec has no such field.
  result.ok && result.data.pin;
  console.log(label, createToolset(tools).definitions().length);
});
`;

export const compiled = "node_modules/.bin/tsc && node out/main.js";
const nodenext = { module: "nodenext", outDir: "out" };

/** Installs toolmint in a new project, and runs init, generate, check, call and a program. `own` is the test's context. */
export async function installAndUse(setup, own) {
  const { install, start, node, type = "module", extension = "js", options = nodenext } = setup;
  const api = await mockApi(own.onTestFinished);
  api.reply({ json: { id: "b7", label: "Bolts", pin: "1234" } });
  const dir = fs.mkdtempSync(path.join(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-user-")), "app-"));
  const files = {
    "package.json": JSON.stringify({ name: "app", private: true, type }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, target: "es2022", types: ["node"], ...options },
      files: ["main.ts"],
    }),
    "depot.json": JSON.stringify({ ...spec, servers: [{ url: api.origin }] }),
    "main.ts": program(extension),
  };
  for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(dir, file), text);
  const inApp = (line) => must(line, dir, node && { PATH: `${condaBin(node)}${path.delimiter}${userEnv.PATH}` });
  try {
    await inApp(`${install()} @types/node@22`);
    await inApp("node_modules/.bin/toolmint init depot.json --all");
    await inApp("node_modules/.bin/toolmint generate && node_modules/.bin/toolmint check");
    expect(await inApp(`node_modules/.bin/toolmint call get_bin '{"id":"b7"}'`)).toContain("Bolts");
    expect(await inApp(start)).toBe("Bolts 1\n");
    expect((await inApp("find node_modules -type d -path '*node_modules/zod'")).trim().split("\n")).toHaveLength(1);
  } finally {
    fs.rmSync(path.dirname(dir), { recursive: true, force: true });
  }
}
