import { onTestFinished } from "vitest";
import { startCrm } from "../../examples/crm/server.js";
import { cli } from "../project/bins.js";
import { run } from "../support/project.js";

/** The demo CRM for one test, with the variables that lead to it. */
export async function runningCrm() {
  const crm = await startCrm();
  onTestFinished(crm.close);
  return { ...crm, variables: { CRM_URL: crm.url, CRM_TOKEN: crm.token } };
}

const PRELUDE = 'npx() { shift; "$NODE" "$CLI" "$@"; }; node() { "$NODE" "$@"; }';

/** Runs a script in which `npx toolmint` is this build. It stops at the first failure. */
export function bash(project, script, variables) {
  const env = { ...process.env, ...variables, NODE: process.execPath, CLI: cli };
  return run("bash", ["-ec", `${PRELUDE}\n${script}`], { cwd: project.dir, env });
}
