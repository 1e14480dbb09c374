import { verify } from "../../project/verify.js";
import { reportText } from "../../verify/report.js";
import { followEnvProxy } from "../connections.js";
import type { CommonOptions } from "../options.js";
import { withSetup } from "../setup.js";
import { EXIT, logToStderr, print, printDiagnostics, printJson, progress } from "../terminal.js";

interface Options extends CommonOptions {
  overlay?: string;
  context?: Record<string, string>;
  setup?: string;
}

export async function run(files: string[], options: Options) {
  const { config, overlay, context, format } = options;
  logToStderr();
  await followEnvProxy();
  return withSetup(options.setup, async (setup) => {
    const result = await verify({ config, files, overlay, context, setup, onProgress: progress });
    if (format === "json") printJson(result);
    else {
      const text = reportText(result, options);
      if (text) print(text);
      printDiagnostics(result.diagnostics, options);
    }
    return result.ok ? EXIT.ok : EXIT.failed;
  });
}
