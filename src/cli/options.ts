// Options that several commands share.
import { InvalidArgumentError, Option } from "commander";

export interface CommonOptions {
  config?: string;
  format?: string;
  verbose?: boolean;
}

/** A second value is refused, where it would silently replace the first. */
export const singleOption = (flags: string, description: string) =>
  new Option(flags, description).argParser((value, earlier) => {
    if (earlier !== undefined) throw new InvalidArgumentError("This command takes the option only once.");
    return value;
  });

export const configOption = () =>
  singleOption("-c, --config <file>", "the whitelist, or its folder (default: the nearest toolmint.yaml)");

export const fleetOptions = () => [
  new Option("-c, --config <file>", "a whitelist, or its folder; repeat it for more").argParser(collect),
  new Option("--all", "every whitelist in the repository").conflicts("config"),
];

export const verboseOption = () => new Option("--verbose", "show every warning");

/** `text` and `json`, and any more. */
export const formatOption = (...more: string[]) =>
  new Option("--format <format>", "how to report").choices(["text", "json", ...more]).default("text");

export const contextOption = () =>
  new Option("--context <key=value>", "a value of the calls' context; repeat it for more").argParser(collectPairs);

export const recordOption = () =>
  singleOption("--record <file>", "append each user text, and each call with its data, to this file");

export const setupOption = () =>
  singleOption("--setup <file>", "a module whose default export is options for createToolset");

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function collectPairs(pair: string, earlier: Record<string, string> | undefined) {
  const at = pair.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Write it as key=value.");
  return { ...earlier, [pair.slice(0, at)]: pair.slice(at + 1) };
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("A port is a number from 0 to 65535.");
  return Number(text);
}
