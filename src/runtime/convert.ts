// Between what an API writes and what a model does, in both directions. Nothing is rounded or made up.

import { fromBase64any, toBase64, toBase64url } from "@exodus/bytes/base64.js";
import { utf8fromString, utf8toString } from "@exodus/bytes/utf8.js";
import Big from "big.js";
import { decimalOf } from "./constraints.js";
import type { Conversion, InputRule, Scalar } from "./descriptor.js";
import { invalidInput } from "./failure.js";
import { isExact, isUnsafe, type JsonObject } from "./json.js";
import { getOrInsert } from "./maps.js";
import { formatPath, mapValuesAt } from "./paths.js";

const INSTANT =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?(?: ?(?:(Z|UTC)|([+-]\d\d)(?::?(\d\d))?))?(?:\[[\w/+-]+\])?)?$/i;

export interface Instant {
  /** Whole seconds, in milliseconds since 1970. A date alone starts at midnight UTC. */
  ms: number;
  /** Of a second, with all its digits. */
  fraction: `0.${string}`;
  /** It is read as UTC, so that the host's zone changes nothing. */
  lacksOffset: boolean;
}

/** Undefined for other text, and for a day that no calendar has. */
export function readInstant(text: string): Instant | undefined {
  const [, date = "", time, digits = "0", utc, hours, minutes = "00"] = INSTANT.exec(text) ?? [];
  const ms = Date.parse(`${date}T${time ?? "00:00"}${hours ? `${hours}:${minutes}` : "Z"}`);
  // JavaScript would take 30 February for a day in March.
  if (Number.isNaN(ms) || new Date(date).getUTCDate() !== Number(date.slice(-2))) return undefined;
  return { ms, fraction: `0.${digits}`, lacksOffset: time !== undefined && !utc && !hours };
}

const EXPECTED_INSTANT = "expected a real date, or a time with its offset, such as 2031-03-04T09:00:00Z";
const MS_PER_UNIT = { "epoch-seconds": 1000, "epoch-millis": 1 };

type Labels = [Scalar, string][];
const labelMaps = new WeakMap<Labels, Map<string, string>>();
const labelsByCode = (labels: Labels) => new Map(labels.map(([code, label]) => [String(code), label]));

/** The API's value as the model sees it, or undefined if it cannot be converted. */
export function toModel(value: unknown, conversion: Conversion): unknown {
  if (conversion === "base64") return typeof value === "string" ? textOfBase64(value) : undefined;
  if (typeof conversion === "object" && "labels" in conversion) {
    return getOrInsert(labelMaps, conversion.labels, labelsByCode).get(String(value));
  }
  return typeof conversion === "object"
    ? shifted(value, conversion.decimals)
    : instantOf(value, MS_PER_UNIT[conversion]);
}

function shifted(value: unknown, decimals: number): number | string | undefined {
  const text = decimalOf(value)?.times(`1e-${decimals}`).toFixed();
  return text !== undefined && isExact(text) ? Number(text) : text;
}

function instantOf(value: unknown, msPerUnit: number): string | undefined {
  const ms = Number.isInteger(value) ? Number(value) * msPerUnit : decimalOf(value)?.times(msPerUnit).toNumber();
  const instant: string | null = new Date(ms ?? Number.NaN).toJSON();
  // Milliseconds that are taken for seconds lead past the year 9999.
  return instant?.length === 24 ? instant.replace(".000Z", "Z") : undefined;
}

function textOfBase64(base64: string): string | undefined {
  try {
    return utf8toString(fromBase64any(base64.replace(/\s/g, "")));
  } catch {
    return undefined;
  }
}

/** The arguments with one rule applied, or `invalid_input`. */
export function convertInput(input: JsonObject, rule: InputRule): JsonObject {
  const { arg, asText } = rule;
  const refuse = (fault: string): never => {
    throw invalidInput(`${formatPath(arg)}: ${fault}`);
  };
  return mapValuesAt(input, arg, (value) => {
    const converted = value === null ? value : toApi(value, rule, refuse);
    return asText && converted !== null ? String(converted) : converted;
  }) as JsonObject;
}

function toApi(value: unknown, { convert: conversion, urlSafe }: InputRule, refuse: (fault: string) => never): unknown {
  if (conversion === "base64") {
    if (/\p{Cs}/u.test(String(value))) return refuse("must be valid Unicode");
    return (urlSafe ? toBase64url : toBase64)(utf8fromString(String(value)));
  }
  if (typeof conversion === "object" && "labels" in conversion) {
    // A code that has no label stands for itself.
    return (conversion.labels.find(([, label]) => label === value) ?? [value])[0];
  }
  const amount =
    typeof conversion === "object"
      ? (decimalOf(value) ?? refuse("expected a number")).times(`1e${conversion.decimals}`)
      : (millisecondsOf(String(value)) ?? refuse(EXPECTED_INSTANT)).times(1 / MS_PER_UNIT[conversion]);
  if (!amount.round().eq(amount)) return refuse("is more precise than the API can take");
  return isUnsafe(amount.toNumber()) ? BigInt(amount.toFixed()) : amount.toNumber();
}

/** A time with no offset could mean any instant of a day. */
function millisecondsOf(text: string): Big | undefined {
  const instant = readInstant(text);
  return instant && !instant.lacksOffset ? new Big(instant.fraction).times(1000).plus(instant.ms) : undefined;
}
