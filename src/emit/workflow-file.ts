import layout from "../../templates/code/workflow.ts.hbs";
import type { WorkflowPlan } from "../plan/types.js";
import { DESCRIPTOR_FORMAT } from "../runtime/descriptor.js";
import { literalEntries, type Property, print, quote, record } from "./code.js";
import { typePrefix } from "./names.js";
import { FileScope } from "./scope.js";
import { importTools, readEntries, readsType, type ToolFileOptions, textCode } from "./tool-file.js";
import { argumentTypes, contextType } from "./types.js";
import { zodCode } from "./zod.js";

export function workflowFile(workflow: WorkflowPlan, options: ToolFileOptions): string {
  const { header, exported, lockDigest } = options;
  const { input: schema, uses, run, approvalMessage, ...settings } = workflow.reach;
  const types = typePrefix(exported);
  const scope = new FileScope([exported, ...["Input", "Output", "Context", "Workflow"].map((kind) => types + kind)]);
  const [input, steps, allTypes] = [scope.declare("input"), scope.declare("Steps"), scope.declare("Types")];
  const [file = "", hookName] = run.hook.split("#");
  const hookModule = quote(options.hookModule(file));
  const used = importTools(uses, scope, options);

  const description = workflow.fullDescription ?? settings.description;
  const entries = literalEntries({
    format: DESCRIPTOR_FORMAT,
    name: workflow.name,
    lockDigest,
    ...settings,
    description,
  });
  if (approvalMessage !== undefined) entries.push(["approvalMessage", textCode(approvalMessage, scope)]);
  if (settings.linksFrom) entries.push(["findLinks", scope.import("toolmint/runtime/links", "findLinks")]);
  const code: Property[] = [
    ["uses", record(used)],
    ...readEntries({ target: settings.target }, scope, options),
    ["load", `async () => (await import(${hookModule})).${hookName}`],
    ["input", input],
  ];

  const view = {
    header,
    exported,
    types,
    input,
    steps,
    allTypes,
    used: used.map(([name, local]) => ({ name, local })),
    hookModule,
    hookName,
    name: quote(workflow.name),
    args: argumentTypes(schema, scope),
    workflowTool: scope.import("toolmint/runtime", "workflowTool"),
    Workflow: scope.importType("toolmint/runtime", "Workflow"),
    WorkflowTool: scope.importType("toolmint/runtime", "WorkflowTool"),
    WorkflowData: scope.importType("toolmint/runtime", "WorkflowData"),
    validator: print([zodCode(schema, scope, "tall"), ";"], "  "),
    context: contextType(workflow.context, scope),
    reads: readsType({ target: settings.target }, scope, options),
    descriptor: print(record([...entries, ...code, ...literalEntries({ inputSchema: workflow.inputSchema })], "tall")),
    // Last, since the others add to them.
    imports: scope.importLines(),
  };
  return layout(view);
}
