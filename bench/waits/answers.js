import { runProgram } from "../harness/process.js";
import { stockRow } from "../harness/replies.js";
import { STOCK_SPEC } from "./synthetic.js";

/** What users wait for with an answer of this many rows, a run of a tenth as many calls, and a target of a hundredth. */
export async function answerWaits(workspace, rows) {
  const project = workspace.project();
  const entry = {
    operation: "GET /stock",
    description: "List the stock.",
    input: "all",
    output: ["id", "name", "bay", "count"],
  };
  const tools = {
    whole: entry,
    cached: { ...entry, cache: { ttl: "1h" } },
    paged: { ...entry, paginate: { style: "offset", param: "offset", max: rows } },
    filtered: { ...entry, where: { name: { match: "contains" } } },
    converted: { ...entry, output: { id: { convert: "epoch-seconds" }, count: { convert: { decimals: 2 } } } },
    html: { ...entry, output: { id: null, name: { convert: "html" } } },
    vouched: { ...entry, input: { total: null, offset: { from: "whole.id", required: true } } },
    pallet: { ...entry, operation: "GET /stock/{id}" },
    move: {
      operation: "POST /moves",
      description: "Move pallets.",
      input: { ids: { required: true } },
      output: ["id"],
      target: { tool: "pallet", args: { id: "ids" }, where: { count: { value: 998, match: "atMost" } } },
    },
  };
  const api = {
    spec: project.write("stock.json", JSON.stringify(STOCK_SPEC)),
    baseUrl: workspace.origin,
    timeout: "5m",
  };
  project.writeWhitelist({ apis: { stock: { ...api, tools } } });
  await project.toolmint(["generate"]);
  const bundle = await project.bundle();
  const measure = (tool, args, more) => () => runProgram("answer", { bundle, tool, args, ...more });
  return {
    cut: measure("whole", { total: rows }),
    paging: measure("paged", { total: rows, limit: 1000 }),
    "cache hit": measure("cached", { total: rows / 100 }, { hits: 100 }),
    where: measure("filtered", { total: rows, name: "LABEL printing" }, { rows: rows / 5 }),
    convert: measure("converted", { total: rows }, { last: { count: 9.99 } }),
    "convert html": measure("html", { total: rows }, { last: { name: stockRow(rows - 1).name } }),
    "target of one record": () => runProgram("target", { bundle, records: 1, calls: 100 }),
    target: () => runProgram("target", { bundle, records: rows / 100, calls: 1 }),
    snapshot: () => runProgram("snapshot", { bundle, calls: rows / 10 }),
  };
}
