import { parseJsonText } from "../../runtime/input/arguments.js";
import { getOwn, isObject, MAYBE_INEXACT } from "../../runtime/json.js";

/** Parses one JSON-RPC message or a batch. The numbers in a call's arguments reach the runtime with all their digits. */
export function parseMessages(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  if (!MAYBE_INEXACT.test(text)) return parsed;
  const exact = [parseJsonText(text)].flat();
  for (const [index, message] of [parsed].flat().entries()) {
    const params = getOwn(message, "params");
    if (getOwn(message, "method") === "tools/call" && isObject(params) && isObject(params.arguments)) {
      params.arguments = getOwn(getOwn(exact[index], "params"), "arguments");
    }
  }
  return parsed;
}
