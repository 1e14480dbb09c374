// Makes runs of ten calls on loopback, 32 runs at once, and with `file` records them.
import fs from "node:fs";
import { createToolset } from "../../dist/runtime.js";

const { origin, bundle, calls, file } = JSON.parse(process.argv[2]);
const log = file && fs.openSync(file, "w");
const onRecord = log ? (entry) => fs.writeSync(log, `${JSON.stringify(entry)}\n`) : undefined;
const toolset = createToolset((await import(bundle)).tools, { apis: { stock: { baseUrl: origin } }, onRecord });

let begun = 0;
async function agent() {
  while (begun < calls / 10) {
    const run = toolset.startRun({ userText: `Count the bins of order ${begun++}.` });
    for (let turn = 0; turn < 5; turn++) {
      const listed = await run.call("list_stock", { total: 100, offset: turn, limit: 5 });
      const counted = await run.call("recount", { bin_id: listed.data[turn].id, total: 1 });
      if (!counted.ok) throw new Error(counted.text);
    }
  }
}
await Promise.all(Array.from({ length: 32 }, agent));
await toolset.close();
