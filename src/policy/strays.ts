// Files that read as a policy and are in force nowhere, for their name or their folder.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { decodeText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { POLICY_NAMES } from "../whitelist/locate.js";
import { lacksAgents } from "./folders.js";
import { parsePolicy } from "./load.js";
import { policySchema } from "./schema.js";

/** Saves parsing a spec whose name has "policies" in it. */
const POLICY_KEY = new RegExp(`^(\\{\\s*)?["']?(${Object.keys(policySchema.shape).join("|")})["']?\\s*:`, "m");

/** `file` is not in force. Undefined if it is another program's, or says that its agents are yet to come. */
export function strayPolicy(file: string): Diagnostic | undefined {
  const { text } = decodeText(fs.readFileSync(file));
  if (!POLICY_KEY.test(text)) return undefined;
  const { policy, diagnostics } = parsePolicy(file, text);
  const name = path.basename(file);
  if (!POLICY_NAMES.includes(name)) {
    if (hasErrors(diagnostics) && !/toolmint/i.test(name)) return undefined;
    const message = `${displayPath(file)} reads as a policy, but under that name it guards nothing.`;
    return { severity: "error", message, hint: `Name it ${POLICY_NAMES[0]}, or move its rules into that file.` };
  }
  const isForLater = policy?.allRules.length && policy.allRules.every(([, rule]) => rule.allowUnmatched);
  if (isForLater || lacksAgents(path.dirname(file))) return undefined;
  return {
    severity: "error",
    message: `No whitelist is in the folder of ${displayPath(file)} or below it, so that policy guards nothing.`,
    hint: "Move it above its agents. If they are not meant to exist yet, give its rules `allowUnmatched: true`.",
  };
}
