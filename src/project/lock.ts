// Holds a plan against the lock on disk: whether that must be written, what needs `--accept`, and its digests.
import fs from "node:fs";
import { sha256 } from "#platform";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.js";
import { readText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { planApis } from "../plan/planner.js";
import { SchemaConverter } from "../plan/values/convert.js";
import { isCurrentLock, type Lock, lockOf, lockText } from "../review/lock.js";
import { literalsByDigest, mapEntrySecrets, mapSettingsSecrets } from "../review/secrets.js";
import type { Widening } from "../review/spec-widening.js";
import { sameJson } from "../review/stable-json.js";
import type { Replan } from "../review/upgrade.js";
import { getOwn } from "../runtime/json.js";
import { getOrInsert } from "../runtime/maps.js";
import { lockFileOf } from "../whitelist/locate.js";
import type { Code } from "./code.js";
import type { FileWrite } from "./files.js";
import { hooksOf } from "./hooks.js";
import type { Project } from "./load.js";

/** The lock that `generate` would write. A project with no hooks starts no compiler for it. */
export async function currentLock({ plan, whitelist }: Project): Promise<{ lock: Lock; code?: Code }> {
  const lock = lockOf(plan, whitelist.data);
  const hooks = hooksOf(whitelist);
  if (hooks.length === 0) return { lock };
  const code = await (await import("./code.js")).readCode(whitelist, hooks);
  return { lock: { ...lock, code: code.locked }, code };
}

interface LockCheck {
  /** Absent if the lock on disk says the same, however it is laid out. */
  write?: FileWrite;
  /** What was on disk, if it is replaced: both sides of a merge conflict. */
  replaced?: Lock[];
  widenings: Widening[];
  /** The errors that `--accept` lifts. */
  unaccepted: Diagnostic[];
}

function wideningErrors({ plan }: Project, widenings: Widening[]): Diagnostic[] {
  const tools = new Map(plan.tools.map((tool) => [tool.name, tool]));
  return widenings.map(({ tool, message, uncertain }) => ({
    severity: "error",
    message: uncertain
      ? `The old entry of ${tool} no longer fits the spec, so toolmint cannot tell whether your edit or the spec made it wider: ${message}`
      : `A change in the spec makes ${tool} wider than its lock: ${message}`,
    hint: `Narrow the entry, or allow this with \`toolmint generate --accept ${tool}\`.`,
    place: tools.get(tool)?.placeOf(),
    tool,
  }));
}

export async function checkLock(project: Project, lock: Lock): Promise<LockCheck> {
  const file = lockFileOf(project.whitelist.file);
  const oldText = fs.existsSync(file) ? readText(file) : undefined;
  if (oldText !== undefined && isCurrentLock(oldText, lock)) return { widenings: [], unaccepted: [] };
  const content = lockText(lock);
  if (oldText === undefined) return { write: { file, action: "add", content }, widenings: [], unaccepted: [] };
  const { parseLockSides } = await import("../review/parse-lock.js");
  const sides = parseLockSides(oldText, displayPath(file));
  const { specWidenings } = await import("../review/spec-widening.js");
  const widenings = specWidenings(sides, lock, replanner(project, sides));
  const unaccepted = wideningErrors(project, widenings);
  return { write: { file, action: "change", content }, replaced: sides, widenings, unaccepted };
}

/** The files of code that these locks have with other digests or imports, or lack. */
export const editedCode = (oldLocks: Lock[], { code = {} }: Lock) =>
  Object.keys(code).filter((name) => oldLocks.some((old) => old.code && !sameJson(old.code[name], code[name])));

export const lostLock = (file: string): Diagnostic => ({
  severity: "error",
  message: `There are generated tools, and no ${displayPath(file)} to tell whether a spec has widened them.`,
  hint: "Restore the lock from version control, or start a new one with `toolmint generate --accept`.",
});

/** Plans the entries of old locks against today's specs. */
export function replanner({ plan, specs }: Project, oldLocks: Lock[]): Replan {
  const converter = new SchemaConverter();
  const names = oldLocks.flatMap(({ tools, workflows }) => Object.keys({ ...tools, ...workflows }));
  // A lock has only a secret's digest, which need not fit where the secret does.
  const literals = literalsByDigest(plan);
  const restored = (digest: unknown) => literals.get(digest) ?? digest;
  return (api, settings, name, entry) => {
    const spec = specs.get(api);
    if (!spec) return undefined;
    const tools = { [name]: mapEntrySecrets(entry, restored) };
    const request = { name: api, spec, settings: mapSettingsSecrets(settings, restored), tools };
    const { plan: again, diagnostics } = planApis([request], names, converter);
    const [tool] = again.tools;
    if (!tool || hasErrors(diagnostics)) return undefined;
    const statesSecurity = spec.find(entry.operation).some((listed) => spec.securityOf(listed));
    return { reach: tool.reach, schemas: again.schemas, statesSecurity };
  };
}

const REFERENCE = /"ref":"(\w+)"/g;

const digestOf = (text: string) => sha256(text).slice(0, 12);

/**
 * Names a tool's entry in the lock, so that an audit record says which permissions a call was made under. A digest
 * covers the entry and every shared schema that it reaches, and nothing of any other tool.
 */
export function lockDigester(lock: Lock): (name: string) => string {
  const describe = (value: unknown) => {
    const text = JSON.stringify(value ?? null);
    return { text, refs: [...new Set(Array.from(text.matchAll(REFERENCE), ([, ref]) => ref as string))] };
  };
  const schemas = new Map<string, { digest: string; refs: string[] }>();
  const schemaOf = (name: string) =>
    getOrInsert(schemas, name, () => {
      const { text, refs } = describe(lock.schemas[name]);
      return { digest: digestOf(name + text), refs };
    });

  const closures = new Map<string, { names: Set<string>; digest: string }>();
  const closureOf = (root: string) =>
    getOrInsert(closures, root, () => {
      const names = new Set([root]);
      for (const name of names) {
        // Schemas that reach each other reach the same ones.
        const known = closures.get(name);
        if (known?.names.has(root)) return known;
        for (const ref of schemaOf(name).refs) names.add(ref);
      }
      return {
        names,
        digest: digestOf(
          [...names]
            .sort()
            .map((name) => schemaOf(name).digest)
            .join(),
        ),
      };
    });

  return (name) => {
    const { text, refs } = describe(getOwn(lock.tools, name) ?? getOwn(lock.workflows, name));
    return digestOf(text + refs.map((ref) => closureOf(ref).digest).join());
  };
}
