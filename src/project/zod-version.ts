import { createRequire } from "node:module";
import path from "node:path";
import type { Diagnostic } from "../diagnostics/diagnostic.js";

function zodVersionAt(dir: string): string | undefined {
  try {
    return createRequire(path.join(dir, "index.js"))("zod/package.json").version;
  } catch {
    return undefined;
  }
}

/** Under zod 3 the tools fail in ways that do not name the cause. With no zod at all, there is nothing to say yet. */
export function checkZod(outDir: string, severity: Diagnostic["severity"]): Diagnostic[] {
  const version = zodVersionAt(outDir);
  if (version === undefined || version.startsWith("4.")) return [];
  const message = `Generated tools need zod 4, but zod ${version} is installed.`;
  return [{ severity, message, hint: "Install zod@4: older code can import zod/v3 from it." }];
}
