// Every text that the API holds is a mark: it names its own field and record, wherever it turns up.
import { inspect } from "node:util";

const MARK = /mk-([a-z_]+)-([a-z]\d+(?:l\d)?)/g;

export const mark = (field, record) => `mk-${field.replaceAll(".", "_")}-${record}`;

/** Each is `{ text, field, record }`. Unlike JSON, `inspect` sees into errors and maps. */
export function marksIn(value) {
  const whole = inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity });
  return [...whole.matchAll(MARK)].map(([text, field, record]) => ({ text, field, record }));
}

export const markTexts = (value) => marksIn(value).map(({ text }) => text);

export const ENVIRONMENT = {
  SIMULATED_KEY: mark("secret", "s1"),
  SIMULATED_SIGNATURE: mark("secret", "s2"),
  SIMULATED_DUMMY: "X",
  SIMULATED_TENANT: "t1",
};
export const ISSUED_TOKEN = mark("secret", "s3");
