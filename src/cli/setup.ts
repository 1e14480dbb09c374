// `--setup`, for the commands that call an API.
import { loadSetup } from "../project/setup.js";
import type { ToolsetOptions } from "../runtime/types.js";

/** For a listener's last work, such as sending spans. */
const GRACE_MS = 500;

/** Runs a command with the options of its setup. A socket or timer that the module has left open does not keep it alive. */
export async function withSetup<T>(file: string | undefined, command: (setup: ToolsetOptions) => Promise<T>) {
  if (file === undefined) return command({});
  try {
    return await command(await loadSetup(file));
  } finally {
    // Once all that has been printed has left.
    setTimeout(() => process.stdout.write("", () => process.stderr.write("", () => process.exit())), GRACE_MS).unref();
  }
}
