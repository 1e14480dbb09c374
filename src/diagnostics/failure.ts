import { getSystemErrorMap } from "node:util";
import { type Diagnostic, DiagnosticError } from "./diagnostic.js";
import { displayPath } from "./render.js";

const isSystemError = (error: unknown): error is NodeJS.ErrnoException => error instanceof Error && "syscall" in error;

/** Why something failed, without Node's codes: "no such file or directory". */
export function reasonOf(error: unknown): string {
  const described = isSystemError(error) ? getSystemErrorMap().get(error.errno ?? 0)?.[1] : undefined;
  return described ?? (error instanceof Error ? error.message : String(error));
}

/** The diagnostic for a failure that input or the file system caused. A fault of our own is thrown on. */
export function diagnosticOf(error: unknown): Diagnostic {
  if (error instanceof DiagnosticError) return error.diagnostic;
  if (!isSystemError(error)) throw error;
  const subject = error.path === undefined ? "" : ` ${displayPath(error.path)}`;
  return { severity: "error", message: `Cannot ${error.syscall}${subject}: ${reasonOf(error)}.` };
}
