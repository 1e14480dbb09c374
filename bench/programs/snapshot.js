// Times saving a run as JSON and resuming it, after calls that each returned a new value for `from`.
import { createToolset } from "../../dist/runtime.js";
import { unless } from "../harness/samples.js";

const { bundle, calls } = JSON.parse(process.argv[2]);
const toolset = createToolset((await import(bundle)).tools);
const run = toolset.startRun({});
const row = (offset) => ({ offset, total: offset + 1 });
for (let offset = 0; offset < calls; offset++) await run.call("whole", row(offset));

const startedAt = performance.now();
const resumed = toolset.startRun({ restore: JSON.parse(JSON.stringify(await run.snapshot())) });
const value = performance.now() - startedAt;

const isVouched = async (offset) => (await resumed.call("vouched", row(offset))).ok;
const faults = [
  ...unless((await isVouched(0)) && (await isVouched(calls - 1)), "it lost a value"),
  ...unless(!(await isVouched(calls)), "it vouches for a value that no call returned"),
];
await toolset.close();
console.log(JSON.stringify({ value, faults }));
