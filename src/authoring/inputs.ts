import { DiagnosticError } from "../diagnostics/diagnostic.js";
import type { SpecField } from "../plan/types.js";
import { operationText } from "../runtime/descriptor.js";
import { formatPath } from "../runtime/paths.js";
import type { ListedOperation } from "../spec/listing.js";
import { throughLists } from "../spec/schema.js";
import { type OpenApi, tryEntries } from "./apis.js";

export interface InputField {
  /** As a whitelist names it. */
  name: string;
  in: string;
  type: string;
  description: string | undefined;
  state: "required" | "optional" | "bound";
}

export interface OfferedInput extends InputField {
  /** The fields directly inside it. */
  fields: InputField[];
  /** An entry names it: to show that it is there, or since its optional body is of no use without it. */
  isWorthNaming: boolean;
}

const STATES: Partial<Record<SpecField["state"], OfferedInput["state"]>> = { exposed: "required", bound: "bound" };

/** The planner is asked, since it knows which parameters are credentials, configured or bound. */
export function offeredInputs(api: OpenApi, listed: ListedOperation): OfferedInput[] {
  const { tools, errors } = tryEntries(api, { tool: { operation: operationText(listed), output: "none" } });
  const fields = tools[0]?.inputFields();
  if (!fields) throw new DiagnosticError(errors[0]?.message ?? "", errors[0]);
  const bodies = throughLists(api.spec.read(listed).body?.content.map(({ schema }) => schema) ?? []);
  return fields.map((field) => {
    const state = STATES[field.state] ?? "optional";
    const isNeededByBody =
      field.in === "body" && bodies.length > 0 && bodies.every(({ required }) => required.includes(field.name));
    const isAmbiguous =
      fields.some((other) => other !== field && other.name === field.name) ||
      (field.in !== "body" && bodies.some(({ properties }) => properties.has(field.name)));
    const path = isAmbiguous || field.name === "__proto__" ? [field.in, field.name] : [field.name];
    return {
      name: formatPath(path),
      fields: (field.fields ?? []).map(({ name, type, description, state: inner }) => ({
        name: formatPath([...path, name]),
        in: field.in,
        type,
        description,
        state: STATES[inner] ?? "optional",
      })),
      in: field.in,
      type: field.type,
      description: field.description,
      state: state === "optional" && isNeededByBody ? "required" : state,
      // Naming a required object would expose its optional fields too.
      isWorthNaming: state === "required" ? !(field.fields ?? field.more) : state === "optional" && isNeededByBody,
    };
  });
}
