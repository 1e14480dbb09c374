import { diff, generate, review } from "toolmint";
import { expect } from "vitest";
import { depotFiles, depotSpec, inPath, integer, object, string } from "../support/depot.js";
import { run, scratchProject } from "../support/project.js";

export const errorsOf = ({ diagnostics }) =>
  diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);

export function rewrite(project, setup) {
  for (const [file, content] of Object.entries(depotFiles(setup))) project.write(file, content);
}

/** A project whose lock is that of this setup. */
export async function generated(setup) {
  const project = scratchProject(depotFiles(setup));
  expect(errorsOf(await generate({ config: project.config }))).toEqual([]);
  return project;
}

export async function changesSince(project, lockFile) {
  const result = await diff({ config: project.config, base: lockFile });
  expect(errorsOf(result)).toEqual([]);
  return result.changes;
}

export async function changesBetween(before, after) {
  const project = await generated(before);
  rewrite(project, after);
  return changesSince(project, project.at("toolmint.lock.json"));
}

export async function reviewed(setup, options) {
  const result = await review({ config: scratchProject(depotFiles(setup)).config, ...options });
  expect(errorsOf(result)).toEqual([]);
  return result;
}

export async function commitAll(dir) {
  const identity = ["-c", "user.name=Depot", "-c", "user.email=ci@depot.test", "-c", "commit.gpgsign=false"];
  for (const args of ["init -q", "add -A", "commit -q --allow-empty -m Snapshot"]) {
    expect(await run("git", [...identity, ...args.split(" ")], { cwd: dir })).toMatchObject({ code: 0 });
  }
}

/** A repository with a shared API. `desk` finds crates and sees an email; `yard` scraps them. */
export async function twoAgents() {
  const crate = object({ id: integer, label: string, owner: object({ email: string }) });
  const agent = (tool, top) => ({
    ...top,
    apis: { depot: { extends: "../../depot.yaml", tools: { [tool]: "inherit" } } },
  });
  const project = scratchProject({
    "depot.json": depotSpec({
      paths: { "/crates/{id}": { parameters: [inPath("id")], get: { returns: crate }, delete: {} } },
    }),
    "depot.yaml": {
      spec: "depot.json",
      baseUrl: "http://127.0.0.1:1",
      tools: {
        find_crate: {
          operation: "GET /crates/{id}",
          description: "Finds a crate by its id.",
          output: ["id", "owner.email"],
        },
        scrap_crate: { operation: "DELETE /crates/{id}", description: "Scraps a crate for good.", output: "none" },
      },
    },
    "agents/desk/toolmint.yaml": agent("find_crate"),
    "agents/yard/toolmint.yaml": agent("scrap_crate", { review: { rules: { "output-all": "off" } } }),
    ".gitignore": "node_modules\n",
  });
  await commitAll(project.dir);
  return project;
}

/** The widenings for which `generate` refuses a change. Nothing else may be wrong. */
export async function refused(before, after) {
  const project = await generated(before);
  rewrite(project, after);
  const result = await generate({ config: project.config });
  expect(errorsOf(result)).toHaveLength(result.widenings.length);
  return result.widenings.map(({ message }) => message);
}
