// What tells one cached answer from another.

export function hash(text: string): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest("base64url");
}

const fingerprints = new WeakMap<object, string>();

/** Stands for a tool's whole definition, with the source of its hooks. */
export function fingerprintOf(tool: object): string {
  const withSource = (_: string, part: unknown) => (typeof part === "function" ? String(part) : part);
  const fingerprint = fingerprints.get(tool) ?? hash(JSON.stringify(tool, withSource));
  fingerprints.set(tool, fingerprint);
  return fingerprint;
}

const instances = new WeakMap<object, string>();

/** Plain data stands for itself. Any other object, such as a session or a client, stands for that one instance. */
export function identityOf(value: unknown): string {
  const seen = new Set<unknown>();
  return JSON.stringify(value, (_, part) => {
    if (typeof part === "bigint") return { bigint: String(part) };
    if (Object(part) !== part) return part;
    const isPlain = Array.isArray(part) || [Object.prototype, null].includes(Object.getPrototypeOf(part));
    if (isPlain && !seen.has(part) && seen.add(part)) return part;
    return instances.get(part) ?? instances.set(part, crypto.randomUUID()).get(part);
  });
}
