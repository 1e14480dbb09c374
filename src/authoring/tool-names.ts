// Readable snake_case names for operations.
import { wordsOf } from "../runtime/sensitive.js";
import type { ListedOperation } from "../spec/listing.js";

const LONGEST = 64;
const BARE_VERB = /^(get|list|find|create|add|save|update|edit|patch|delete|remove|reset)(_\d+)?$/;
const FILLER = /^(api|apis|rest|v\d+(\.\d+)*)$/i;

export function snakeCase(text: string): string {
  return wordsOf(text.normalize("NFKD").replace(/\p{M}/gu, "")).replaceAll(" ", "_");
}

/** Drops words from the middle: the first says what is done, and the last to what. */
function shortened(name: string, room = LONGEST): string {
  const words = name.replace(/^\d/, "op_$&").slice(0, 1000).split("_");
  while (words.length > 2 && words.join("_").length > room) words.splice(1, 1);
  return words.join("_").slice(0, room);
}

function nameFromId({ id = "", method, path }: ListedOperation): string {
  // FastAPI appends the path and the method to the function's name, and NestJS starts with the class.
  const appended = `${path.replace(/\W/g, "_")}_${method.toLowerCase()}`;
  const own = id.endsWith(appended) ? id.slice(0, -appended.length) : id;
  const name = snakeCase(own.replace(/(Controller|Service)(?=[_.])/, "")).replace(
    /_using_(get|post|put|patch|delete)(_\d+)?$/,
    "",
  );
  // Spring names an operation after its Java method, which may say only what is done, and not to what.
  const verb = BARE_VERB.exec(name)?.[1];
  const subject = path.split("/").findLast((segment) => segment && !segment.includes("{"));
  return verb && subject ? snakeCase(`${verb} ${subject}`) : name;
}

function namesFromPath({ method, path }: ListedOperation): string[] {
  const segments = path.split("/").filter((segment) => segment && !FILLER.test(segment));
  const words = segments.map((segment) => segment.replace(/\{([^{}]*)\}/g, " by $1 "));
  const brief = words.filter((word, index) => !/^ by \S+ $/.test(word) || index === words.length - 1);
  return [brief, words, [path]].map((parts) => snakeCase([method, ...parts].join(" ")));
}

/** A name that is not in `taken`, and now is. */
export function claimToolName(operation: ListedOperation, taken: Set<string>): string {
  const candidates = [nameFromId(operation), ...namesFromPath(operation)].filter(Boolean);
  let name = candidates.map((candidate) => shortened(candidate)).find((candidate) => !taken.has(candidate));
  for (let count = 2; !name || taken.has(name); count++)
    name = `${shortened(candidates[0] ?? "", LONGEST - 6)}_${count}`;
  taken.add(name);
  return name;
}
