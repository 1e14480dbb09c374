// Times one call with a large answer, or the mean of some cache hits.
import { createToolset } from "../../dist/runtime.js";
import { unless } from "../harness/samples.js";

const { bundle, tool, args, hits, rows = args.total, last = {} } = JSON.parse(process.argv[2]);
const toolset = createToolset((await import(bundle)).tools, { onFailure: "throw" });
// Builds the validator and opens the connection, and for hits fills the cache.
await toolset.call(tool, hits ? args : { ...args, total: 1 });

let result;
const startedAt = performance.now();
for (let call = 0; call < (hits ?? 1); call++) result = await toolset.call(tool, args);
const value = (performance.now() - startedAt) / (hits ?? 1);
await toolset.close();

const faults = [
  ...unless(result.data.length === rows, `it gave ${result.data.length} rows of ${rows}`),
  ...Object.entries(last).flatMap(([key, wanted]) =>
    unless(result.data.at(-1)[key] === wanted, `its last ${key} is not ${wanted}`),
  ),
  ...unless(result.text.length <= 8000, "its text is over budget"),
  ...unless(result.cached === Boolean(hits), `cached is ${result.cached}`),
];
console.log(JSON.stringify({ value, faults }));
