// Runs the built `toolmint` command in the test's own process. A new process spends most of its time loading and
// warming up the generator, which a test worker has already done.
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { vi } from "vitest";

const CLI = new URL("../../dist/cli.js", import.meta.url);

let runs = 0;
let previous = Promise.resolve();

async function runNow(args, cwd) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const printed = Promise.all([text(stdout), text(stderr)]);
  const before = { cwd: process.cwd(), argv: process.argv };
  const spies = [
    vi.spyOn(process, "stdout", "get").mockReturnValue(stdout),
    vi.spyOn(process, "stderr", "get").mockReturnValue(stderr),
  ];
  let code;
  try {
    process.chdir(cwd);
    process.argv = [process.execPath, "toolmint", ...args];
    // A module runs once for each URL.
    await import(`${CLI}?run=${runs++}`);
    code = process.exitCode ?? 0;
  } finally {
    process.exitCode = undefined;
    process.argv = before.argv;
    process.chdir(before.cwd);
    for (const spy of spies) spy.mockRestore();
    stdout.end();
    stderr.end();
  }
  const [out, err] = await printed;
  return { code, stdout: out, stderr: err, output: out + err };
}

/** Commands take turns, since a process has one working directory. */
export function runInProcess(args, cwd) {
  const result = previous.then(() => runNow(args, cwd));
  previous = result.catch(() => {});
  return result;
}

/** The other commands run the project's own code, take over the console, and end the process. */
export const fitsInProcess = ([command, ...rest]) =>
  ["init", "list", "add", "pull", "generate", "check", "diff", "review", "who"].includes(command) &&
  !rest.includes("--runs");
