// What makes a part of a well-formed policy guard nothing, whatever the specs hold.
import { fieldGlobFault } from "../review/matching/fields.js";
import { isLiteral, pastingFault, typingFault } from "../review/matching/globs.js";
import { operationGlobFault } from "../review/matching/operations.js";
import type { KeyPath } from "../whitelist/document.js";
import type { Fault } from "../whitelist/faults.js";
import { requirementsIn } from "./requirements.js";
import type { PolicyData, PolicyRule } from "./schema.js";

type FaultOf = (text: string) => string | undefined;

const NO_GLOB = "must be a name, and not a glob";

const inputFault: FaultOf = (name) => fieldGlobFault(name) ?? (isLiteral(name) ? undefined : NO_GLOB);
export const nameFault: FaultOf = (name) => typingFault(name) ?? (name.includes("*") ? NO_GLOB : undefined);

function slip(path: KeyPath, text: string, faultOf: FaultOf): Fault[] {
  const fault = faultOf(text);
  return fault ? [{ path, message: `"${text}" ${fault}.` }] : [];
}

const inList = (path: KeyPath, texts: string[] | null | undefined, faultOf: FaultOf) =>
  (texts ?? []).flatMap((text, index) => slip([...path, index], text, faultOf));

function slipsInRule(name: string, { deny = {}, require = [], ...scope }: PolicyRule): Fault[] {
  const at = (...keys: KeyPath) => ["rules", name, ...keys];
  if ([...Object.values(deny).flat(), ...require.flatMap(requirementsIn)].length === 0) {
    const hint = "Fill its `deny` or `require`, or remove the rule.";
    return [{ path: at(), message: `The rule "${name}" denies and requires nothing.`, hint }];
  }
  return [
    ...inList(at("for"), scope.for, pastingFault),
    ...inList(at("operations"), scope.operations, operationGlobFault),
    ...inList(at("deny", "operations"), deny.operations, operationGlobFault),
    ...inList(at("deny", "outputs"), deny.outputs, fieldGlobFault),
    ...inList(at("deny", "inputs"), deny.inputs, fieldGlobFault),
    ...require.flatMap((item, index) =>
      requirementsIn(item).flatMap(({ input }) => (input ? slip(at("require", index), input, inputFault) : [])),
    ),
  ];
}

export const slipsIn = ({ rules, reads, personal, secret }: PolicyData): Fault[] => [
  ...Object.entries(rules ?? {}).flatMap(([name, rule]) => slipsInRule(name, rule)),
  ...inList(["reads"], reads, operationGlobFault),
  ...inList(["personal"], personal, nameFault),
  ...inList(["secret"], secret, nameFault),
];
