// Node 23 brought modifiers, `(?i:…)`, and groups that share a name. Such a pattern is spelt out in the syntax that
// every engine has, so that tools are the same wherever they are generated and run.

const MAY_BE_NEWER = /\(\?[ims-]+:|\(\?<[^=!].*\(\?<[^=!]/s;
const TOKEN = new RegExp(
  [
    /\[(?:\\.|[^\]\\])*\]/,
    /\(\?(?:[ims]*(?:-[ims]*)?:|<[^=!>][^>]*>)/,
    /\\ud[89ab]\w\w\\ud[c-f]\w\w|\\(?:u\{\w+\}|u[\da-f]{4}|x[\da-f]{2}|c[a-z]|.)|./,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gisu",
);
const LINE_END = String.raw`\n\r\u2028\u2029`;
const UNDER_FLAG: Record<string, [flag: string, spelling: string]> = {
  ".": ["s", String.raw`[\s\S]`],
  "^": ["m", `(?<=^|[${LINE_END}])`],
  $: ["m", `(?=$|[${LINE_END}])`],
};

const isNamedGroup = (token: string) => token.startsWith("(?<");

/** Throws for a pattern that has no such spelling. `flags` are those that it is to be compiled with. */
export function inOlderSyntax(source: string, flags: string): string {
  if (!MAY_BE_NEWER.test(source)) return source;
  const tokens: string[] = source.match(TOKEN) ?? [];
  const names = tokens.filter(isNamedGroup);
  const sharesNames = new Set(names).size < names.length;
  /** The modifiers in force in each open group. */
  const scopes = [""];

  const spelt = tokens.map((token) => {
    const active = scopes.at(-1) ?? "";
    if (token === ")") scopes.pop();
    else if (token.startsWith("(")) {
      const [modifiers, on = "", off = ""] = /^\(\?(\w*)-?(\w*):$/.exec(token) ?? [];
      if (!/^[ims]*$/.test(on + off)) throw new SyntaxError("There is no such modifier.");
      scopes.push([...active, ...on].filter((flag) => !off.includes(flag)).join(""));
      if (modifiers) return "(?:";
      if (sharesNames && isNamedGroup(token)) return "(";
    } else if (sharesNames && token === "\\k") throw new SyntaxError("It refers to a name that groups share.");
    else if (UNDER_FLAG[token]) return active.includes(UNDER_FLAG[token][0]) ? UNDER_FLAG[token][1] : token;
    else if (active.includes("i") && !/^([|*+?{}\]]|\\[bB])$/.test(token)) return inAnyCase(token, flags);
    return token;
  });
  return spelt.join("");
}

/** Every character that has another case. */
let cased: string | undefined;
const LAST_CASED = 0x1e943;

/** What matches one character, with the engine's own idea of which others differ from it only in case. */
function inAnyCase(atom: string, flags: string): string {
  // A back reference has no such spelling, and a property's would change with the engine's version of Unicode.
  if (/^\\[1-9k]/.test(atom) || atom.match(/\\./g)?.some((escaped) => /p/i.test(escaped)))
    throw new SyntaxError("It cannot ignore case.");
  cased ??= Array.from({ length: LAST_CASED + 1 }, (_, code) => String.fromCodePoint(code))
    .filter((one) => one.toLowerCase() !== one.toUpperCase())
    .join("");
  const matched = (more: string) => new Set(cased?.match(new RegExp(atom, `g${flags}${more}`)));
  const [exactly, loosely] = [matched(""), matched("i")];
  const gained = [...loosely].filter((one) => !exactly.has(one)).join("");
  const lost = [...exactly].filter((one) => !loosely.has(one)).join("");
  if (!gained && !lost) return atom;
  if (lost || atom.startsWith("[^")) return `(?:${gained && `[${gained}]|`}${lost && `(?![${lost}])`}${atom})`;
  return `[${gained}${atom.replace(/^\[(.*)\]$/s, "$1").replace(/^-/, "\\-")}]`;
}
