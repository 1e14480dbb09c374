// A proposal as a change to its tool's entry, in the whitelist's own words.
import { isSupplied } from "../plan/inputs/rule-tree.js";
import type { ToolPlan } from "../plan/types.js";
import { targetOfArgument } from "../review/arguments.js";
import { isTool, type Judged, type JudgedTool } from "../review/findings/judged.js";
import type { ValueReader } from "../review/values.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { isObject, type JsonObject } from "../runtime/json.js";
import { EACH_KEY, formatPath } from "../runtime/paths.js";
import { type NamedRules, namedRules } from "../whitelist/named-rules.js";
import type { InputRules } from "../whitelist/schema.js";
import type { Proposal } from "./propose.js";

type Inputs = (string | JsonObject)[] | JsonObject;

/** Changes `entry`, which is as it is written. False if no key of the entry can say it. */
export function applyProposal(entry: JsonObject, proposal: Proposal, judged: Judged, read: ValueReader): boolean {
  const { input: path, rules, keys = {}, remove } = proposal;
  if (path && (rules || remove)) {
    const isDone = isTool(judged) ? editInput(entry, path, rules, judged, read) : editArgument(entry, path, rules);
    if (!isDone) return false;
  }
  for (const [key, value] of Object.entries(keys)) {
    entry[key] = isObject(value) ? { ...(entry[key] as object), ...value } : value;
  }
  return true;
}

function editArgument({ args }: JsonObject, [name = "", inner]: FieldPath, rules: object | undefined): boolean {
  if (!isObject(args) || inner !== undefined) return false;
  args[name] = { ...(args[name] as object), ...rules };
  return true;
}

/** The ways to name a place of the request, the plainest first. */
function namesOf(plan: ToolPlan, [location = "", ...keys]: string[]): string[] {
  const qualified = formatPath([location, ...keys]);
  if (keys.length === 0) return [qualified];
  const isShared = plan.inputFields().some((field) => field.name === keys[0] && field.in !== location);
  // A name with a dot in it needs no quotes where it can mean nothing else.
  return [...(isShared ? [] : [formatPath(keys), keys.join(".")]), qualified, [location, ...keys].join(".")];
}

const namedIn = (inputs: Inputs) => namedRules<InputRules>(inputs as never);

function findNamed(inputs: Inputs, plan: ToolPlan, place: string[]) {
  const spelt = (name: string) => (place[0] === "header" ? name.toLowerCase() : name);
  const names = namesOf(plan, place).map(spelt);
  return namedIn(inputs).find(({ name }) => names.includes(spelt(name)));
}

function ensureNamed(inputs: Inputs, plan: ToolPlan, place: string[]) {
  // A body may have a field of a parameter's name that no plan lists, such as a read-only `id`.
  const mayClash = place[0] !== "body" && plan.reach.request.body !== undefined;
  const [name = ""] = mayClash ? [formatPath(place)] : namesOf(plan, place);
  if (findNamed(inputs, plan, place)) return;
  if (Array.isArray(inputs)) inputs.push(name);
  else inputs[name] = null;
}

/** A rule on one field of an object hides those that are not named. So an object that is named whole gives way to them. */
function nameFields(inputs: Inputs, plan: ToolPlan, holder: string[], fields: string[][]): void {
  const named = findNamed(inputs, plan, holder);
  const starts = fields.flatMap((field) => namesOf(plan, field));
  const picks = ({ name, rules }: NamedRules<InputRules>) =>
    !isSupplied(rules) && starts.some((start) => `${name}.`.startsWith(`${start}.`));
  if (!named || namedIn(inputs).some(picks)) return;
  if (Object.keys(named.rules).length === 0) setRules(inputs, named, undefined);
  for (const field of fields) ensureNamed(inputs, plan, field);
}

/** Without `rules`, it takes the input out. */
function editInput(entry: JsonObject, path: FieldPath, rules: object | undefined, tool: JudgedTool, read: ValueReader) {
  const { plan, reach } = tool;
  const place = targetOfArgument(reach, path);
  if (!place || path.includes(EACH_KEY)) return false;
  const places = Object.keys(reach.input.properties ?? {}).flatMap((name) => {
    const found = targetOfArgument(reach, [name]);
    return found ? [found] : [];
  });
  const inputs = (isObject(entry.input) || Array.isArray(entry.input) ? entry.input : []) as Inputs;
  for (const other of entry.input === "all" ? places : []) ensureNamed(inputs, plan, other);
  entry.input = inputs;

  const inBody = places.filter(([location, key]) => location === "body" && key !== undefined);
  if (place[0] === "body" && inBody.length > 0) nameFields(inputs, plan, ["body"], inBody);
  for (let depth = 1; depth < path.length; depth++) {
    const leaves = read.leaves(read.at([reach.input], path.slice(0, depth)));
    if (leaves.some(({ additional }) => additional)) return false;
    const holder = targetOfArgument(reach, path.slice(0, depth)) as string[];
    const fields = leaves.flatMap(({ properties = {} }) => Object.keys(properties).map((key) => [...holder, key]));
    nameFields(inputs, plan, holder, fields);
  }

  if (rules) ensureNamed(inputs, plan, place);
  const named = findNamed(inputs, plan, place);
  if (named) setRules(inputs, named, rules && { ...named.rules, ...rules });
  return named !== undefined;
}

/** Without `rules`, the name goes. */
function setRules(inputs: Inputs, { name, keys: [index] }: NamedRules<InputRules>, rules: object | undefined): void {
  const item = Array.isArray(inputs) ? inputs[index as number] : inputs;
  const map = isObject(item) ? item : {};
  if (rules) map[name] = rules;
  else delete map[name];
  if (Array.isArray(inputs)) inputs.splice(index as number, 1, ...(Object.keys(map).length > 0 ? [map] : []));
}
