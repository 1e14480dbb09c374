// Names a tool's entry in the lock, so that an audit record says which permissions a call was made under.
import { sha256 } from "#platform";
import type { Lock } from "../review/lock.js";
import { getOwn } from "../runtime/json.js";
import { getOrInsert } from "../runtime/maps.js";

const REFERENCE = /"ref":"(\w+)"/g;

const digestOf = (text: string) => sha256(text).slice(0, 12);

/** A digest covers the entry and every shared schema that it reaches, and nothing of any other tool. */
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
