// A pause in one process, and its resume in another.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchProject } from "../support/project.js";
import { here } from "./support/install.js";
import { office } from "./support/office.js";

test.each(["aiSdk", "langGraph"])(
  "%s goes on from a snapshot, and without one gives the true reason",
  async (framework) => {
    const { api, writes } = await office();
    const { at } = scratchProject();
    async function turn(file, ...more) {
      const args = ["--import", "./support/offline.js", "support/turn.js", framework, at(file), api.origin, ...more];
      return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: here })).stdout);
    }
    await turn("paused");
    expect(writes()).toEqual([]);
    fs.copyFileSync(at("paused"), at("copy"));

    const [restored, lost] = await Promise.all([turn("paused"), turn("copy", "lost")]);
    expect(restored.slice(1)).toEqual([expect.not.stringContaining("Error"), expect.stringContaining("limit of 1")]);
    expect(lost[1]).toContain("needs a successful call of list_contacts");
    expect(writes()).toEqual(["DELETE /accounts/7"]);
  },
);
