import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { useEnvProxy } from "../runtime/http/dispatchers.js";

/** Sends this process's requests as HTTP_PROXY, HTTPS_PROXY and NO_PROXY say. */
export function followEnvProxy(): Promise<void> {
  return useEnvProxy().catch((error) => {
    throw new DiagnosticError(reasonOf(error));
  });
}
