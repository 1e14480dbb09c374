// The mean time of a write whose target reads this many records.
import { createToolset } from "../../dist/runtime.js";
import { unless } from "../harness/samples.js";

const { bundle, records, calls } = JSON.parse(process.argv[2]);
const toolset = createToolset((await import(bundle)).tools);
const refused = await toolset.call("move", { ids: [999] });
const ids = Array.from({ length: records }, (_, at) => at * 1000);

let result;
const startedAt = performance.now();
for (let call = 0; call < calls; call++) result = await toolset.call("move", { ids });
const value = (performance.now() - startedAt) / calls;
await toolset.close();

const faults = [
  ...unless(refused.error?.kind === "denied", "the target is not at work"),
  ...unless(result.ok, result.text),
];
console.log(JSON.stringify({ value, faults }));
