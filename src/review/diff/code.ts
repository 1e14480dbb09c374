// Compares the code of hooks and workflows. Code has only moved if its files pair off one to one: each with the same
// text, and each import leading to the partner of the file that it led to.
import { getOrInsert } from "../../runtime/maps.js";
import { codeFileOf, filesOfHook, hooksIn, type LockedCode } from "../code.js";
import { ownValue } from "../sets.js";
import type { Reaches } from "../workflows.js";
import { type Change, changeOf } from "./rules.js";

/** Old file → new file. */
type Pairs = Map<string, string>;

const exportOf = (hook: string) => hook.slice(hook.lastIndexOf("#"));

/** All hooks share one pairing: to split a file that two of them import, or to join two, changes the state they share. */
function codeMatcher(old: LockedCode, now: LockedCode) {
  const partners: Pairs = new Map();
  const taken = new Set<string>();

  /** The pairs of all that these two files import, or false if they are not the same code. */
  function match(from: string, to: string): Pairs | false {
    const pairs: Pairs = new Map([[from, to]]);
    for (const [before, after] of pairs) {
      const [was, is] = [ownValue(old, before), ownValue(now, after)];
      if (!was || !is || was.digest !== is.digest || was.imports?.length !== is.imports?.length) return false;
      if (partners.has(before) ? partners.get(before) !== after : taken.has(after)) return false;
      for (const [index, imported] of (was.imports ?? []).entries()) {
        const partner = is.imports?.[index] as string;
        if (getOrInsert(pairs, imported, () => partner) !== partner) return false;
      }
    }
    if (new Set(pairs.values()).size < pairs.size) return false;
    for (const [before, after] of pairs) {
      partners.set(before, after);
      taken.add(after);
    }
    return pairs;
  }

  const known = new Map<string, Pairs | false>();
  return (oldHook: string, newHook: string) => {
    const [from, to] = [codeFileOf(oldHook), codeFileOf(newHook)];
    return getOrInsert(known, `${from}\n${to}`, () => match(from, to));
  };
}

/** The files that a reviewer should read: those with new text or, failing that, those whose imports lead elsewhere. */
function changedFiles(oldHook: string, hook: string, old: LockedCode, now: LockedCode): string[] {
  const digests = new Set(filesOfHook(oldHook, old).map((file) => ownValue(old, file)?.digest));
  const files = filesOfHook(hook, now);
  const edited = files.filter((file) => !digests.has(ownValue(now, file)?.digest));
  if (edited.length > 0) return edited;
  const importsIn = (code: LockedCode, file: string) => ownValue(code, file)?.imports?.join("\n");
  const redirected = files.filter((file) => importsIn(old, file) !== importsIn(now, file));
  return redirected.length > 0 ? redirected : files;
}

interface CodeComparison {
  changes: Change[];
  /** Tool → the old references of its hooks that are now in other files → their new ones. */
  moves: Map<string, Map<string, string>>;
}

/** The tools have one name on both sides. A lock from before digests has no code, so only references can be compared. */
export function compareCode(before: Reaches, after: Reaches, old: LockedCode = {}, now: LockedCode = {}) {
  const { changes, moves }: CodeComparison = { changes: [], moves: new Map() };
  const match = codeMatcher(old, now);
  const lasting = [...after].flatMap(([tool, reach]) => {
    const was = before.get(tool);
    return was ? [{ tool, was: hooksIn(was), is: hooksIn(reach) }] : [];
  });
  function compare(tool: string, oldHook: string, subject: string) {
    const pairs = match(oldHook, subject);
    if (pairs) {
      const files = [...pairs].filter(([from, to]) => from !== to).map(([from, to]) => `${from} → ${to}`);
      if (files.length > 0) changes.push(changeOf(tool, "code-moved", { subject, files }));
    } else changes.push(changeOf(tool, "code-changed", { subject, files: changedFiles(oldHook, subject, old, now) }));
  }

  // Hooks that stay are paired first, so that a copy of their file is not taken for a move.
  for (const { tool, was, is } of lasting) {
    for (const hook of is) if (was.includes(hook) && ownValue(old, codeFileOf(hook))) compare(tool, hook, hook);
  }
  for (const { tool, was, is } of lasting) {
    const moved = getOrInsert(moves, tool, () => new Map());
    for (const hook of is.filter((each) => !was.includes(each))) {
      const namesakes = was.filter(
        (each) => !is.includes(each) && !moved.has(each) && exportOf(each) === exportOf(hook),
      );
      const origin = namesakes.find((each) => match(each, hook)) ?? namesakes[0];
      if (origin) {
        moved.set(origin, hook);
        compare(tool, origin, hook);
      } else changes.push(changeOf(tool, "code-added", { subject: hook }));
    }
  }
  return { changes, moves };
}
