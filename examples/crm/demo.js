// `npm run demo`: generates the CRM's tools, starts the CRM, and calls them as a model would.
import { fileURLToPath } from "node:url";
import { generate, loadTools, renderDiagnostics } from "toolmint";
import { createToolset } from "toolmint/runtime";
import { startCrm } from "./server.js";

const config = fileURLToPath(new URL("../../toolmint.yaml", import.meta.url));
const generated = await generate({ config });
if (!generated.ok) throw new Error(renderDiagnostics(generated.diagnostics));
console.log(`toolmint.yaml allows ${generated.tools.join(", ")}.`);

const crm = await startCrm();
Object.assign(process.env, { CRM_URL: crm.url, CRM_TOKEN: crm.token });
// A TypeScript program imports `tools` from generated/index.js instead.
const toolset = createToolset(await loadTools(config));

const line = (label, text) => console.log(`  ${label.padEnd(13)}${text.replaceAll("\n", `\n${" ".repeat(15)}`)}`);

async function show(title, name, args, { isApproved } = {}) {
  const prompts = [];
  const approve = isApproved && (({ prompt }) => prompts.push(prompt) > 0);
  const result = await toolset.call(name, args, { context: { tenantId: "wholesale" }, approve });
  const requests = crm.log.splice(0);
  const request = requests.at(-1);
  console.log(`\n${title}`);
  line("model calls", `${name}(${JSON.stringify(args)})`);
  for (const prompt of prompts) line("person sees", `${prompt}\n(and says yes)`);
  line("CRM gets", requests.map((each) => each.line).join("\n") || (result.cached ? "nothing (cached)" : "nothing"));
  line("model reads", result.text);
  if (result.ok && request) {
    line("size", `${Buffer.byteLength(result.text)} bytes, of the ${request.bytes} that the CRM sent`);
  }
}

await show("Only the listed fields come back", "find_customer", { customer_name: "Harbour Ceramics" });
await show("The same question again is a cache hit", "find_customer", { customer_name: "Harbour Ceramics" });
await show("Numbers sent as text are repaired", "list_orders", { customer_id: "101", limit: "3" });
await show("Another tenant's data is out of reach", "find_customer", {
  customer_name: "Alder Mills",
  tenantId: "retail",
});
await show("A 404 is translated into a next step", "list_orders", { customer_id: 999 });
await show("A slow report meets its deadline", "get_forecast", { customer_id: 101 });
await show("A write waits for the host's approval", "add_note", { customer_id: 101, text: "Asked about pallets." });
const yes = { isApproved: true };
await show(
  "A write's record is read first, and must meet its rules",
  "refund",
  { charge: "ch_103_1", amount: 30 },
  yes,
);
await show("Whoever approves sees the record", "refund", { charge: "ch_101_2", amount: 30 }, yes);

await toolset.close();
crm.close();
