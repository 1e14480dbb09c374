import { duration, figure, printFaults, printTable, sampleInTurn } from "../harness/samples.js";
import { answerWaits } from "./answers.js";
import { commandWaits } from "./commands.js";
import { syntheticSpec } from "./synthetic.js";

const cell = ({ value, memoryMb } = {}) => (value === undefined ? "" : `${duration(value)}, ${figure(memoryMb, "MB")}`);

/**
 * Times each wait on the given specs, or else on synthetic inputs, where ten times the input must cost no more than
 * ten times the time and memory. Resolves to whether that held and every answer was right.
 */
export async function timeWaits(workspace, specs, settings) {
  const table = (title, inputs) => printWaits(title, inputs, settings);
  const outcomes = [];
  for (const spec of specs)
    outcomes.push(await table(spec, { "time, peak memory": () => commandWaits(workspace, spec) }));
  if (specs.length === 0) {
    const spec = (operations) => () => {
      const file = workspace.project().write("depot.json", JSON.stringify(syntheticSpec(operations)));
      return commandWaits(workspace, file, { isServed: true });
    };
    const rows = (count) => () => answerWaits(workspace, count);
    if (settings.table !== "specs") {
      const sizes = { "10,000 rows (1 MB)": rows(10_000), "100,000 rows (10 MB)": rows(100_000) };
      outcomes.push(await table("Large answers", sizes));
    }
    if (settings.table !== "answers") {
      const sizes = { "4 operations": spec(4), "1,200": spec(1200), "12,000": spec(12_000) };
      outcomes.push(await table("Synthetic specs", sizes));
    }
  }
  return outcomes.every(Boolean);
}

/** With several inputs, the last is ten times the one before it. */
async function printWaits(title, inputs, { runs, only }) {
  console.log(`\n### ${title} (median of ${runs})\n`);
  const columns = [];
  const everything = [];
  for (const [input, prepare] of Object.entries(inputs)) {
    const waits = await prepare().catch((error) => ({ "set-up": () => Promise.reject(error) }));
    const chosen = Object.entries(waits).filter(([step]) => !only || [...only, "set-up"].includes(step));
    const results = await sampleInTurn(Object.fromEntries(chosen), runs);
    columns.push(results);
    everything.push(
      ...[...results].map(([step, result]) => [
        `${step}${Object.keys(inputs).length > 1 ? ` (${input})` : ""}`,
        result,
      ]),
    );
  }

  let isLinear = true;
  function growth(step) {
    const [small, large] = columns.slice(-2).map((results) => results.get(step));
    const ratios = ["value", "memoryMb"].map((key) => large?.[key] / small?.[key]);
    if (ratios.some(Number.isNaN)) return "";
    const isSteep = ratios.some((ratio) => ratio > 10);
    isLinear &&= !isSteep;
    return `${ratios.map((ratio) => `${ratio.toFixed(1)}x`).join(", ")}${isSteep ? ": MISSED" : ""}`;
  }
  const compares = columns.length > 1;
  const steps = new Set(columns.flatMap((results) => [...results.keys()]));
  printTable(
    ["", ...Object.keys(inputs), ...(compares ? ["growth for 10x"] : [])],
    [...steps].map((step) => [
      step,
      ...columns.map((results) => cell(results.get(step))),
      ...(compares ? [growth(step)] : []),
    ]),
  );
  return printFaults(everything) && isLinear;
}
