// Leaves out two packages that the MCP SDK loads at its start, and that toolmint's server never uses.
import { patchPackage, replacing } from "./patch-package.js";

// Ajv, 300 KB, would check tool arguments and form answers. The server checks both itself.
const AJV_IMPORT = 'import { n as AjvJsonSchemaValidator } from "./ajvProvider-Dx1yqVkG.mjs";';
const NO_VALIDATOR = `class AjvJsonSchemaValidator {
  getValidator() {
    throw new Error("toolmint bundles the MCP SDK without its JSON Schema validator.");
  }
}`;

// Only the SDK's `openTelemetry` option reads these. The package is an optional peer, so it may not be installed.
const TRACING =
  "SpanKind, SpanStatusCode, context, defaultTextMapSetter, isSpanContextValid, metrics, propagation, trace";

// Its one import from Node, which a worker does not have. Only stdio reads it.
const PROCESS_IMPORT = 'import process from "node:process";';

export const trimMcpSdk = patchPackage("@modelcontextprotocol/server", "2.6.0", {
  "dist/shimsNode.mjs": replacing({ [AJV_IMPORT]: NO_VALIDATOR, [PROCESS_IMPORT]: "const { process } = globalThis;" }),
  "dist/src-Bhyim4Xz.mjs": replacing({ [`import { ${TRACING} } from "@opentelemetry/api";`]: `let ${TRACING};` }),
});
