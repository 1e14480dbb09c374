// One entry of a whitelist → its plan: the reach, and what generated code and reviews need beside that.
import { SpecError, tryRead } from "../spec/node.js";
import type { ToolEntry } from "../whitelist/schema.js";
import { contextKeysOf } from "./access.js";
import { defined, nonEmpty } from "./compact.js";
import { inputJsonSchema } from "./definition.js";
import { findOperation } from "./find-operation.js";
import { secretNamesOf } from "./inputs/arguments.js";
import { offeredFields } from "./inputs/hidden.js";
import type { PlannedInputs } from "./inputs/index.js";
import { asChanges } from "./merge.js";
import { envelopeOf } from "./outputs/envelope.js";
import { planStub } from "./outputs/stub.js";
import { type ApiPlanning, planReach, type ToolPlanning } from "./reach.js";
import type { Reporter } from "./reporter.js";
import { printedBy } from "./template-reads.js";
import type { ToolPlan, ValueSchema } from "./types.js";

/** A plan whose references to other tools are still to be checked. */
export interface DraftTool {
  plan: ToolPlan;
  from: PlannedInputs["from"];
  report: Reporter;
}

/** With errors reported, the plan is only as good as it can be, or absent. */
export function planTool(api: ApiPlanning, name: string, entry: ToolEntry, report: Reporter): DraftTool | undefined {
  try {
    const listed = findOperation(api.spec, entry.operation, "operation", report);
    if (!listed) return undefined;
    const operation = api.spec.read(listed);
    return draftOf(name, { api, operation: entry.merge ? asChanges(operation) : operation, entry, report });
  } catch (error) {
    if (!(error instanceof SpecError)) throw error;
    report.add(error.toDiagnostic(name));
    return undefined;
  }
}

function draftOf(name: string, planning: ToolPlanning): DraftTool {
  const { api, operation, entry, report } = planning;
  const { spec, access, converter } = api;
  const { reach, sending, showing } = planReach(planning);
  const { inputs } = sending;
  const { successes, output, filters } = showing;
  const { id, method, path, deprecated } = operation;
  const hostKeys = contextKeysOf(access, reach.auth).map((key): [string, ValueSchema] => [key, { type: "string" }]);
  let inputSchema: ToolPlan["inputSchema"] | undefined;

  const plan: ToolPlan = {
    name,
    reach,
    entry,
    operation: defined({ id, method, path, deprecated }),
    context: Object.fromEntries([...filters.context, ...inputs.context, ...hostKeys]),
    ...planStub(successes, output, reach, converter),
    response: output.response,
    events: output.events,
    ownServer: (!access.baseUrl && operation.server !== spec.server) || undefined,
    unsentAuth: nonEmpty(
      [...access.credentials.values()].flatMap((one) => (!one || reach.auth?.includes(one) ? [] : one)),
    ),
    secretNames: secretNamesOf(reach, converter.shared),
    printed: typeof reach.text === "string" ? nonEmpty(printedBy(reach.text)) : undefined,
    envelope: () => tryRead(() => envelopeOf(showing.responses())),
    get inputSchema() {
      inputSchema ??= inputJsonSchema(reach.input, converter.shared);
      return inputSchema;
    },
    placeOf: report.placeOf as ToolPlan["placeOf"],
    inputFields: () => offeredFields(inputs.offer, inputs.rules),
    outputFields: output.outputFields,
    removedFields: output.removedFields,
  };
  return { plan, from: inputs.from, report };
}
