import { type InitOptions, init } from "../../authoring/init.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { counted, displayPath } from "../../diagnostics/render.js";
import type { CommonOptions } from "../options.js";
import { report } from "../report.js";
import { progress } from "../terminal.js";

export async function run(spec: string, options: CommonOptions & InitOptions) {
  const result = await init(spec, { ...options, onProgress: progress });
  return report(result, options, ({ file, api, extended, operations, tools, leftOut, env }) => {
    const next = options.all
      ? "Trim the entries to what your agent needs, then run `toolmint generate`."
      : "Find operations with `toolmint list <words>`, and allow them with `toolmint add <operation>`.";
    const lines = [
      ...leftOut.map(({ operation, reason }) => `Left out ${operation}: ${reason}`),
      `${extended ? `Added ${api} to` : "Wrote"} ${displayPath(file)}, which allows ${tools.length} of ${counted(operations, "operation")}.`,
      ...(env.length > 0 ? [`Calls will read ${env.join(", ")} from the environment.`] : []),
      next,
    ];
    return escapeInvisible(lines.join("\n"));
  });
}
