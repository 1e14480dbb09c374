// `maxCalls`, `maxTotal` and `total`: what a call adds to its run's counts.
import Big from "big.js";
import type { Input } from "../call.js";
import { decimalOf } from "../constraints.js";
import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { denied } from "../failure.js";
import { getOwn } from "../json.js";
import { formatPath, valuesAt } from "../paths.js";
import type { RunCharge } from "../types.js";
import type { History } from "./history.js";

export interface Charge extends RunCharge {
  /** The argument that is summed. Absent for the count of calls. */
  argument?: string;
}

export const totalName = (tool: string, path: FieldPath) => `total ${tool} ${formatPath(path)}`;

export const totalsOf = ({ approval }: ToolDescriptor) =>
  typeof approval === "object" ? approval.unless.filter(({ total }) => total !== undefined) : [];

/** Whether the value is there, in every item of each list on the way. An empty list sends nothing. */
export function everyAt(value: unknown, path: FieldPath, test: (value: unknown) => boolean): boolean {
  const [key, ...rest] = path;
  if (value === undefined || (Array.isArray(value) && value.length === 0)) return false;
  if (key === undefined) return test(value);
  if (Array.isArray(value)) return value.every((item) => everyAt(item, path, test));
  return everyAt(getOwn(value, key), rest, test);
}

/** To many APIs a missing amount means all of it, so it cannot count as nothing. */
export const isSummable = (input: Input, path: FieldPath) =>
  everyAt(input, path, (value) => valuesAt(value, []).every(decimalOf));

export function chargesOf(tool: ToolDescriptor, input: Input): Charge[] {
  const { name, maxCalls, maxTotal = [] } = tool;
  const charges: Charge[] =
    maxCalls === undefined ? [] : [{ name: `calls ${name}`, amount: "1", max: exact(maxCalls) }];
  const limits: { path: FieldPath; max?: number }[] = [...maxTotal, ...totalsOf(tool)];
  for (const { path, max } of limits) {
    const counter = totalName(name, path);
    if (charges.some((charge) => charge.name === counter)) continue;
    const argument = formatPath(path);
    if (max !== undefined && !isSummable(input, path)) {
      throw denied(
        `${argument} counts towards a limit in this run, so the call needs at least one, and only decimal amounts.`,
      );
    }
    const sum = valuesAt(input, path).reduce<Big>((so, value) => so.plus(decimalOf(value)?.abs() ?? 0), new Big(0));
    charges.push({ name: counter, amount: sum.toFixed(), max: max === undefined ? undefined : exact(max), argument });
  }
  return charges;
}

const exact = (limit: number) => (Number.isFinite(limit) ? new Big(limit).toFixed() : undefined);

export function limitFailure(tool: string, { name, amount, max = "0", argument }: Charge, history: History) {
  if (argument === undefined) {
    return denied(`${tool} has reached its limit of ${max} per run. Do not call it again; go on with what you have.`);
  }
  const left = new Big(max).minus(history.count(name));
  const room = `${left.lt(0) ? 0 : left.toFixed()} is left, and this call needs ${amount}`;
  return denied(`${argument} may add up to ${max} per run in ${tool}: ${room}. Tell the user.`);
}
