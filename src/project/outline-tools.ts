// Says what the tools are without running them, which with a thousand tools is most of a server's start.
import { fileURLToPath } from "node:url";
import type { AnyTool } from "../runtime/types.js";
import { locateWhitelist } from "../whitelist/locate.js";
import { writeFiles } from "./files.js";
import { bundleUrl, importTools, outlinesFileOf, readCached } from "./load-tools.js";

export type ToolOutline = Omit<AnyTool, "call">;

/** Outlines are kept beside the bundle that they describe, and only once it has loaded. */
export async function outlineTools(config?: string): Promise<{ outlines: ToolOutline[]; load(): Promise<AnyTool[]> }> {
  const url = await bundleUrl(locateWhitelist(config), undefined);
  const load = () => importTools(url);
  const file = url.startsWith("file:") ? outlinesFileOf(fileURLToPath(url)) : undefined;
  const cached = file && readCached<ToolOutline[]>(file);
  if (cached) return { outlines: cached, load };

  const outlines = (await load())
    .filter(({ internal }) => !internal)
    .map(({ name, description, inputSchema, effect, approval, needsRun }) => ({
      name,
      description,
      inputSchema,
      effect,
      approval,
      needsRun,
    }));
  try {
    if (file) writeFiles([{ file, action: "add", content: JSON.stringify(outlines) }]);
  } catch {
    // A read-only installation only starts more slowly.
  }
  return { outlines, load };
}
