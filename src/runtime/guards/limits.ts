// `maxCalls`, `maxTotal` and `total`: what a call adds to its run's counts.
import Big from "big.js";
import type { Input } from "../call.js";
import { decimalOf } from "../constraints.js";
import type { FieldPath, ToolDescriptor } from "../descriptor.js";
import { denied } from "../failure.js";
import { everyAt, formatPath, isSamePath, valuesAt } from "../paths.js";
import type { RunCharge } from "../types.js";
import type { History } from "./history.js";

export interface Charge extends RunCharge {
  /** The argument that is summed. Absent for the count of calls. */
  argument?: string;
  /** What the run has summed under the argument's other names. `max` is `limit` less that. */
  carried: Big;
  limit: string | undefined;
}

const ZERO = new Big(0);

export const totalsOf = ({ approval }: ToolDescriptor) =>
  typeof approval === "object" ? approval.unless.filter(({ total }) => total !== undefined) : [];

/** To many APIs a missing amount means all of it, so it cannot count as nothing. */
export const isSummable = (input: Input, path: FieldPath) =>
  everyAt(input, path, (value) => valuesAt(value, []).every(decimalOf));

export const callCharges = ({ name, maxCalls }: ToolDescriptor) => [
  chargeOf({ name: `calls ${name}`, carried: ZERO }, "1", maxCalls),
];

export const maxTotalCharges = (tool: ToolDescriptor, input: Input, history: History) =>
  sumCharges(tool, tool.maxTotal ?? [], input, history);

/** An argument that `maxTotal` caps too is counted there. */
export function unlessCharges(tool: ToolDescriptor, input: Input, history: History): Charge[] {
  const uncapped = totalsOf(tool).filter(({ path }) => !tool.maxTotal?.some((cap) => isSamePath(cap.path, path)));
  return sumCharges(tool, uncapped, input, history);
}

function sumCharges(tool: ToolDescriptor, limits: { path: FieldPath; max?: number }[], input: Input, history: History) {
  const summed = [...(tool.maxTotal ?? []), ...totalsOf(tool)].map(({ path }) => formatPath(path));
  const charges: Charge[] = [];
  for (const { path, max } of limits) {
    const argument = formatPath(path);
    if (charges.some((charge) => charge.argument === argument)) continue;
    if (max !== undefined && !isSummable(input, path)) {
      throw denied(
        `${argument} counts towards a limit in this run, so the call needs at least one, and only decimal amounts.`,
      );
    }
    const sum = valuesAt(input, path).reduce<Big>((so, value) => so.plus(decimalOf(value)?.abs() ?? 0), ZERO);
    charges.push({ ...chargeOf(counterOf(tool.name, argument, summed, history), sum.toFixed(), max), argument });
  }
  return charges;
}

type Counter = Pick<Charge, "name" | "carried">;

/**
 * A run may be older than an argument's name. So an argument that is new to the run takes on the sums of those that the
 * tool no longer has, and is counted as `renamed`. Once that name is gone in turn, its sum may be any argument's.
 */
function counterOf(tool: string, argument: string, summed: string[], history: History): Counter {
  const { counted } = history;
  const goneUnder = (prefix: string) =>
    counted.filter((name) => name.startsWith(prefix) && !summed.includes(name.slice(prefix.length)));
  const [total, renamed] = [`total ${tool} `, `renamed ${tool} `];
  const isNew = !counted.includes(total + argument);
  const others = [...goneUnder(renamed), ...(isNew ? goneUnder(total) : [])];
  const isRenamed = isNew && (others.length > 0 || counted.includes(renamed + argument));
  if (!isNew) others.push(renamed + argument);
  const carried = others.reduce((so, name) => so.plus(history.count(name)), ZERO);
  return { name: (isRenamed ? renamed : total) + argument, carried };
}

function chargeOf({ name, carried }: Counter, amount: string, cap: number | undefined): Charge {
  const limit = cap === undefined ? undefined : exact(cap);
  const max = limit && (carried.gt(limit) ? "0" : new Big(limit).minus(carried).toFixed());
  return { name, amount, max, carried, limit };
}

/** By argument, its sum over the run. */
export type Totals = Map<string | undefined, Big>;

export function sumsOf(charges: Charge[], count: (charge: Charge) => Big): Totals {
  return new Map(charges.map((charge) => [charge.argument, count(charge).plus(charge.carried)]));
}

const exact = (limit: number) => (Number.isFinite(limit) ? new Big(limit).toFixed() : undefined);

export function limitFailure(tool: string, { name, amount, max = "0", limit, argument }: Charge, history: History) {
  if (argument === undefined) {
    return denied(`${tool} has reached its limit of ${limit} per run. Do not call it again; go on with what you have.`);
  }
  const left = new Big(max).minus(history.count(name));
  const room = `${left.lt(0) ? 0 : left.toFixed()} is left, and this call needs ${amount}`;
  return denied(`${argument} may add up to ${limit} per run in ${tool}: ${room}. Tell the user.`);
}
