// npm run bench -- [row...]            toolmint against its peers
// npm run bench -- --waits [spec...]   everything else that users wait for
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { compare } from "./harness/compare.js";
import { Workspace } from "./harness/workspace.js";
import { callRows } from "./rows/calls.js";
import { checkRows } from "./rows/check.js";
import { generateRows } from "./rows/generate.js";
import { mcpRows } from "./rows/mcp.js";
import { recordingRows } from "./rows/recording.js";
import { taskRows } from "./rows/tasks.js";
import { tokenRows } from "./rows/tokens.js";
import { timeWaits } from "./waits/index.js";

const ROWS = [...generateRows, ...checkRows, ...callRows, ...recordingRows, ...mcpRows, ...tokenRows, ...taskRows];
const USAGE = `Usage: npm run bench -- [row...] [--runs N] [--seconds N]
       npm run bench -- --waits [spec...] [--runs N] [--table answers|specs] [--only step,step]

Rows (all by default):
${ROWS.map(({ name, title }) => `  ${name.padEnd(20)}${title}`).join("\n")}`;

function exitWithUsage(problem) {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const [flag, text] = [{ type: "boolean" }, { type: "string" }];
  try {
    return parseArgs({
      allowPositionals: true,
      options: { help: flag, waits: flag, runs: text, seconds: text, table: text, only: text },
    });
  } catch (error) {
    exitWithUsage(error.message);
  }
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(USAGE);
  process.exit();
}
const runs = values.runs === undefined ? undefined : Number(values.runs);
const seconds = Number(values.seconds ?? 2);
if (runs !== undefined && !(Number.isInteger(runs) && runs > 0)) exitWithUsage("--runs takes a whole number from 1.");
if (!(seconds > 0)) exitWithUsage("--seconds takes a number above 0.");
if (![undefined, "answers", "specs"].includes(values.table)) exitWithUsage("--table takes answers or specs.");
const unknown = !values.waits && positionals.find((given) => !ROWS.some(({ name }) => name === given));
if (unknown) exitWithUsage(`No row is named ${unknown}.`);

const [load] = os.loadavg();
console.log(
  `Node ${process.version}, ${os.availableParallelism()} cores (${os.cpus()[0]?.model}), load ${load.toFixed(1)}`,
);

const workspace = await Workspace.open();
try {
  let passed = true;
  if (values.waits) {
    // npm runs scripts in the package's folder, and says in INIT_CWD where the user was.
    const specs = positionals.map((file) => path.resolve(process.env.INIT_CWD ?? ".", file));
    passed = await timeWaits(workspace, specs, { runs: runs ?? 3, table: values.table, only: values.only?.split(",") });
  } else {
    for (const row of ROWS.filter(({ name }) => positionals.length === 0 || positionals.includes(name))) {
      passed = (await compare(row, workspace, { runs: runs ?? row.runs ?? 5, seconds })) && passed;
    }
  }
  process.exitCode = passed ? 0 : 1;
} finally {
  await workspace.close();
}
