import { execFile } from "node:child_process";
import { promisify } from "node:util";

export async function gitBytes(cwd: string, args: string[], input?: string): Promise<Buffer> {
  // A git hook may get GIT_DIR alone, and git would then take any folder for the top of the checkout.
  const env = process.env.GIT_WORK_TREE ? process.env : { ...process.env, GIT_DIR: undefined };
  const options = { cwd, env, maxBuffer: 2 ** 29, encoding: "buffer" } as const;
  const running = promisify(execFile)("git", ["--literal-pathspecs", ...args], options);
  // If git has failed, its exit says so.
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}

export const git = async (cwd: string, ...args: string[]) => (await gitBytes(cwd, args)).toString();
