import path from "node:path";
import { expect, test } from "vitest";
import { WORKFLOW } from "../action/runner.js";
import { repository } from "../fleet/support.js";
import { run } from "../support/project.js";
import { condaBin } from "./processes.js";

test("actionlint passes the documented workflow, with the inputs of the action that it uses", async () => {
  const actionlint = path.join(condaBin("actionlint"), "actionlint");
  const lint = (workflow) => {
    const { dir } = repository({ ".github/workflows/toolmint.yml": workflow });
    return run(actionlint, [], { cwd: dir });
  };
  expect(await lint(WORKFLOW)).toMatchObject({ code: 0, output: "" });
  expect((await lint(WORKFLOW.replace("reviewers:", "reviewer:"))).output).toContain('input "reviewer" is not defined');
});
