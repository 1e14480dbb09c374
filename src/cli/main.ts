#!/usr/bin/env node
// Declares the commands. Each one's code is loaded only when it runs.

import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import {
  collect,
  collectPairs,
  configOption,
  contextOption,
  fleetOptions,
  formatOption,
  parsePort,
  recordOption,
  setupOption,
  singleOption,
  verboseOption,
} from "./options.js";
import { EXIT, printDiagnostics, printJson } from "./terminal.js";

const program = new Command("toolmint")
  .description(`${manifest.description}.`)
  .version(manifest.version)
  .showHelpAfterError("Add --help for usage.")
  .addHelpText("after", "\nTo start: init <spec>, list <words>, add <operation>, generate, review.")
  .exitOverride();

function describeFailure(error: unknown): Diagnostic {
  try {
    return diagnosticOf(error);
  } catch {
    const cause = process.env.TOOLMINT_DEBUG && error instanceof Error ? error.stack : error;
    const hint = "This is a fault in toolmint. To report it, run again with TOOLMINT_DEBUG=1.";
    return { severity: "error", message: String(cause), hint };
  }
}

/** A command's module exports `run(...arguments, options)`, which gives the exit code or throws a DiagnosticError. */
type LoadCommand = () => Promise<{ run(...given: never[]): unknown }>;

function command(usage: string, description: string, load: LoadCommand, whitelistOptions = [configOption()]) {
  const declared = program.command(usage).description(description);
  for (const option of whitelistOptions) declared.addOption(option);
  return declared.action(async (...given) => {
    try {
      const { run } = await load();
      process.exitCode = Number((await run(...(given as never[]))) ?? EXIT.ok);
    } catch (error) {
      if (error instanceof CommanderError) throw error;
      const diagnostics = [describeFailure(error)];
      if (declared.opts().format === "json") printJson({ ok: false, diagnostics });
      else printDiagnostics(diagnostics);
      process.exitCode = EXIT.failed;
    }
  });
}

/** Clients start their servers often. From Node 22, the compiled code of all that is loaded after this is kept on disk. */
function loadServe() {
  (process.getBuiltinModule("node:module") as { enableCompileCache?(): unknown }).enableCompileCache?.();
  return import("./commands/serve.js");
}

const fleetCommand = (usage: string, description: string, load: LoadCommand) =>
  command(usage, description, load, fleetOptions());

command(
  "init <spec>",
  "start a whitelist for an OpenAPI or Swagger file, or add that API to one",
  () => import("./commands/init.js"),
)
  .option("--all", "write an entry for every operation that can be generated")
  .option("--api <name>", "the API's name in the whitelist")
  .addOption(formatOption());

command("list [words...]", "find operations by method, path, id, summary or tag", () => import("./commands/list.js"))
  .option("--show", "show one operation's inputs and output paths")
  .option("--allowed", "only operations that a tool allows")
  .option("--api <name>", "only this API")
  .addOption(formatOption());

command("add <operations...>", "append an entry for an operationId or METHOD /path", () => import("./commands/add.js"))
  .option("--name <name>", "the tool's name")
  .option("--api <name>", "the API to look in")
  .addOption(formatOption());

command("pull", "refresh specs from their source URLs", () => import("./commands/pull.js"))
  .option("--api <name>", "only this API")
  .addOption(formatOption());

fleetCommand("generate", "write the tools and their lock", () => import("./commands/generate.js"))
  .option("--accept [tools...]", "allow what a spec has widened in these tools, or in all and a missing lock")
  .option("--watch", "generate again whenever the whitelist, a spec or a hook changes")
  .addOption(formatOption())
  .addOption(verboseOption());

fleetCommand("check", "fail if the tools are stale, or a hook does not type-check", () => import("./commands/check.js"))
  .addOption(formatOption())
  .addOption(verboseOption());

command("call", "call a generated tool, and print what a model would read", () => import("./commands/call.js"))
  .argument("<tool>", "its name in the whitelist")
  .argument("[json]", "the arguments, or - to read them from standard input", "{}")
  .option("--dry-run", "print the request with its secrets masked, and send nothing")
  .option("--approve", "approve the call, if it needs that")
  .addOption(new Option("--trace", "print each request and its answer on standard error").conflicts("dryRun"))
  .addOption(singleOption("--run <name>", "share a run with the other calls that name it").conflicts("dryRun"))
  .addOption(
    new Option("--user <text>", "the user's words, which vouch under $user; repeat it for more")
      .argParser(collect)
      .conflicts("dryRun"),
  )
  .addOption(recordOption().conflicts("dryRun"))
  .addOption(contextOption())
  .addOption(setupOption())
  .addOption(formatOption());

command("verify", "call each read, and say where the API differs from its spec", () => import("./commands/verify.js"))
  .argument("[files...]", "recordings or audit files, to take arguments from")
  .addOption(singleOption("--overlay <file>", "write the corrections to this new file"))
  .addOption(contextOption())
  .addOption(setupOption())
  .addOption(formatOption())
  .option("--verbose", "shorten no list of names");

command("serve", "serve the generated tools over MCP, on stdio or HTTP", loadServe)
  .addOption(contextOption())
  .addOption(setupOption())
  .option("--search", "list a search tool and a call tool in place of every definition")
  .option("--structured-content", "also send each result's data")
  .option(
    "--redis-env <name>",
    "keep the cache, runs and limits in the Redis whose URL is in this environment variable",
  )
  .option("--audit <file>", "append a JSON line for each call to this file")
  .addOption(recordOption())
  .option("--http <port>", "serve Streamable HTTP at /mcp", parsePort)
  .option("--host <address>", "where to listen (default: 127.0.0.1)")
  .option("--token-env <name>", "require the bearer token in this environment variable")
  .addOption(singleOption("--issuer <url>", "require a JWT access token of this OAuth server").conflicts("tokenEnv"))
  .addOption(singleOption("--public-url <url>", "where clients reach /mcp, for --issuer"))
  .addOption(singleOption("--audience <name>", "the tokens' audience (default: the public URL)"))
  .option("--scope <name>", "a scope that clients must ask for; repeat it for more", collect)
  .option("--claim <key=claim>", "put a claim, or $token, in the context; repeat it for more", collectPairs)
  .option("--allow-host <name>", "accept this name in Host; repeat it for more", collect)
  .option("--allow-origin <name>", "accept this name in Origin; repeat it for more", collect);

command("replay <files...>", "list the recorded calls whose verdict would change", () => import("./commands/replay.js"))
  .addOption(new Option("--fail-on <verdict>", "exit 1 on such a change, or a graver one").choices(["asks", "refused"]))
  .addOption(formatOption());

command("tighten <files...>", "propose a narrower whitelist from good runs", () => import("./commands/tighten.js"))
  .option("--write", "edit the whitelist in place")
  .addOption(formatOption());

const baseOption = () => singleOption("--base <ref>", "a git ref, or a lock file, to compare with");
const outputOption = () => new Option("-o, --output <file>", "write the report to a file");

fleetCommand("diff", "show what the agent can do now that it could not before", () => import("./commands/diff.js"))
  .addOption(baseOption().makeOptionMandatory())
  .addOption(new Option("--fail-on <direction>", "exit 1 on such a change").choices(["wider", "any"]))
  .option("--runs <files...>", "also say which of these recordings' calls it would have changed")
  .addOption(formatOption("markdown"))
  .addOption(outputOption());

fleetCommand("review", "show every tool's reach, and findings", () => import("./commands/review.js"))
  .addOption(baseOption())
  .addOption(
    new Option("--fail-on <severity>", "exit 1 on such a finding, or a graver one")
      .choices(["error", "warning", "note"])
      .default("error"),
  )
  .addOption(formatOption("markdown", "html", "sarif", "github"))
  .addOption(outputOption());

fleetCommand("who", "list the agents and tools that reach a field or an operation", () => import("./commands/who.js"))
  .addOption(singleOption("--output <glob>", "a response field that the model sees, such as **.email"))
  .addOption(singleOption("--input <glob>", "an input that the model sets"))
  .addOption(singleOption("--operation <glob>", 'METHOD /path or an operationId, such as "DELETE /**"'))
  .addOption(formatOption());

// A reader that has seen enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? undefined : EXIT.failed));
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
}
