// Every kind of change, and its direction. A rule's mirror is what the opposite edit reports.

import { codeSpan, codeSpans } from "../wording.js";
import type { AnyReach } from "../workflows.js";

export const DIRECTIONS = ["wider", "narrower", "neutral"] as const;
export type Direction = (typeof DIRECTIONS)[number];

/** Id → direction, mirror, message. */
type Table = Record<string, readonly [Direction, string, string]>;

function rulesOf<const Rows extends Table>(rows: Rows) {
  const rules = Object.entries(rows).map(([id, [direction, mirror, text]]) => [id, { direction, mirror, text }]);
  return Object.fromEntries(rules) as {
    [Id in keyof Rows]: { direction: Direction; mirror: Rows[Id][1]; text: string };
  };
}

// A change that can cut either way is its own mirror, and wider: toolmint cannot tell, so a person should look.
// biome-ignore format: one rule a line
export const RULES = rulesOf({
  "tool-added": ["wider", "tool-removed", "New tool that calls {operation} ({effect}). The host sets {bound}. {user} sets {inputs}, sees {outputs}, and is told {description}."],
  "tool-removed": ["narrower", "tool-added", "The tool is gone. It called {operation}."],
  "workflow-added": ["wider", "workflow-removed", "New workflow that runs {run} ({effect}). It can call {steps}. The model sets {inputs}, and is told {description}."],
  "workflow-removed": ["narrower", "workflow-added", "The workflow is gone. It ran {run}."],
  "operation-changed": ["wider", "operation-changed", "Calls {after}, where it called {before}."],
  "subtree-field-added": ["wider", "subtree-field-removed", "Shows the field {subject}, which the spec has gained."],
  "subtree-field-removed": ["neutral", "subtree-field-added", "The field {subject} has left the spec. If the API still sends it, it is shown."],
  "subtree-form-added": ["wider", "subtree-form-removed", "By the spec, {subject} may now hold {after}, and all of it is shown."],
  "subtree-form-removed": ["neutral", "subtree-form-added", "By the spec, {subject} no longer holds {before}. If the API still sends that, it is shown."],
  "security-added": ["wider", "security-removed", "The spec now accepts the credentials {subject}, which the host may supply."],
  "security-removed": ["narrower", "security-added", "The spec no longer accepts the credentials {subject}."],
  "base-url-changed": ["wider", "base-url-changed", "Sends requests to {after}, where it sent them to {before}."],

  "credential-added": ["wider", "credential-removed", "Sends the credential {subject}: {after}."],
  "credential-removed": ["narrower", "credential-added", "No longer sends the credential {subject}."],
  "credential-changed": ["wider", "credential-changed", "The credential {subject} is {after}, and was {before}."],
  "scope-added": ["wider", "scope-removed", "Asks for the OAuth scope {subject}."],
  "scope-removed": ["narrower", "scope-added", "No longer asks for the OAuth scope {subject}."],

  "needed-scope-added": ["wider", "needed-scope-removed", "By the spec, the operation now needs the OAuth scope {subject}."],
  "needed-scope-removed": ["narrower", "needed-scope-added", "By the spec, the operation no longer needs the OAuth scope {subject}."],
  "mask-removed": ["wider", "mask-added", "No longer masks {subject} as a secret."],
  "mask-added": ["narrower", "mask-removed", "Masks {subject} as a secret."],

  "input-added": ["wider", "input-removed", "The model can set {subject} ({after})."],
  "input-removed": ["narrower", "input-added", "The model can no longer set {subject}."],
  "input-freed": ["wider", "input-added", "{subject} lost its own rules, and is now a free-form key."],
  "input-not-sent": ["wider", "input-added", "{subject} was always sent, and no longer is."],
  "input-optional": ["wider", "input-required", "{subject} may be left out."],
  "input-required": ["narrower", "input-optional", "{subject} must be given."],
  "input-form-added": ["wider", "input-form-removed", "{subject} also accepts {after}."],
  "input-form-removed": ["narrower", "input-form-added", "{subject} no longer accepts {before}."],
  "input-limit-loosened": ["wider", "input-limit-tightened", "The {limit} of {subject} is {after}, and was {before}."],
  "input-limit-tightened": ["narrower", "input-limit-loosened", "The {limit} of {subject} is {after}, and was {before}."],
  "input-limit-replaced": ["wider", "input-limit-replaced", "The {limit} of {subject} is {after}, and was {before}."],
  "input-default-removed": ["wider", "input-default-added", "{subject} lost its default {before}, so it may go unsent."],
  "input-default-added": ["narrower", "input-default-removed", "{subject} is always sent, by default as {after}."],
  "input-default-changed": ["neutral", "input-default-changed", "The default of {subject} is {after}, and was {before}."],
  "filter-changed": ["neutral", "filter-changed", "The optional filter {subject} only drops rows that are shown anyway: {why}"],
  "input-renamed": ["neutral", "input-renamed", "The argument {before} is now named {after}."],
  "input-bound": ["narrower", "input-unbound", "{subject} is bound to {after}, where the model chose it."],
  "input-unbound": ["wider", "input-bound", "The model chooses {subject}, which was bound to {before}."],
  "unbound-added": ["wider", "unbound-removed", "It is unbound from {subject}, which its API binds."],
  "unbound-removed": ["narrower", "unbound-added", "It is no longer unbound from {subject}."],
  "binding-changed": ["wider", "binding-changed", "{subject} is filled by {after}, and was filled by {before}."],
  "hidden-default-changed": ["wider", "hidden-default-changed", "The API's default for the hidden input {subject} is {after}, and was {before}."],
  "slashes-allowed": ["wider", "slashes-refused", "{subject} may span path segments."],
  "slashes-refused": ["narrower", "slashes-allowed", "{subject} may no longer span path segments."],
  "route-freed": ["wider", "route-refused", "A value in {subject} can now make {routes}, which the spec had as another operation."],
  "route-refused": ["narrower", "route-freed", "A value in {subject} can no longer make {routes}, which the spec has as another operation."],
  "name-freed": ["wider", "name-refused", "A free-form key can now set {subject}, which the spec had as an input of its own."],
  "name-refused": ["narrower", "name-freed", "A free-form key can no longer set {subject}, which the spec has as an input of its own."],
  "encoding-changed": ["wider", "encoding-changed", "{subject} is sent as {after}, and was sent as {before}."],
  "header-changed": ["wider", "header-changed", "The header {subject} is {after}, and was {before}."],

  "output-added": ["wider", "output-removed", "Shows {subject}."],
  "output-removed": ["narrower", "output-added", "No longer shows {subject}."],
  "output-opened": ["wider", "output-closed", "Shows all of {subject}: {after}, and any field that the API adds."],
  "output-closed": ["narrower", "output-opened", "No longer shows all of {subject}, but {after}."],
  "unnamed-output-added": ["wider", "unnamed-output-removed", "Can show {subject} {way}."],
  "unnamed-output-removed": ["narrower", "unnamed-output-added", "No longer shows {subject} {way}."],
  "text-widened": ["wider", "text-narrowed", "With the new {subject}, the model can read more of {fields}."],
  "text-narrowed": ["narrower", "text-widened", "With the new {subject}, the model reads less of {fields}."],
  "output-type-changed": ["neutral", "output-type-changed", "The type of {subject} is {after}, and was {before}."],

  "effect-lowered": ["wider", "effect-raised", "Counts as {after}, no longer as {before}, so hosts treat it with less care."],
  "effect-raised": ["narrower", "effect-lowered", "Counts as {after}, no longer as {before}."],
  "approval-loosened": ["wider", "approval-tightened", "Now {after}. Before, {before}."],
  "approval-tightened": ["narrower", "approval-loosened", "Now {after}. Before, {before}."],
  "omission-added": ["wider", "omission-removed", "The merge leaves out {subject}, which the API may erase."],
  "omission-removed": ["narrower", "omission-added", "The merge no longer leaves out {subject}."],
  "gate-removed": ["wider", "gate-added", "No longer enforces {subject}."],
  "gate-added": ["narrower", "gate-removed", "Enforces {subject}."],

  "gate-loosened": ["wider", "gate-tightened", "{subject} also admits {after}."],
  "gate-tightened": ["narrower", "gate-loosened", "{subject} no longer admits {before}."],
  "source-added": ["wider", "source-removed", "{what} {subject} may also come from {after}."],
  "source-removed": ["narrower", "source-added", "{what} {subject} may no longer come from {before}."],
  "source-widened": ["wider", "source-narrowed", "{what} {subject} comes from {source}, which is wider: {why}"],
  "source-narrowed": ["narrower", "source-widened", "{what} {subject} comes from {source}, which is narrower: {why}"],
  "step-added": ["wider", "step-removed", "Its code can also use {subject}."],
  "step-removed": ["narrower", "step-added", "Its code can no longer use {subject}."],
  "tool-offered": ["wider", "tool-made-internal", "It is no longer internal, so the model can call it."],
  "tool-made-internal": ["narrower", "tool-offered", "It is now internal, so the model cannot call it."],

  "cap-raised": ["wider", "cap-lowered", "{subject} is {after}, and was {before}."],
  "cap-lowered": ["narrower", "cap-raised", "{subject} is {after}, and was {before}."],
  "ability-added": ["wider", "ability-removed", "Now {ability}{detail}."],
  "ability-removed": ["narrower", "ability-added", "No longer {ability}."],
  "behaviour-changed": ["wider", "behaviour-changed", "{subject} is {after}, and was {before}."],
  "code-changed": ["wider", "code-changed", "The code of {subject} has changed, in {files}."],
  "code-added": ["wider", "code-added", "Runs {subject}, whose code it did not run before."],
  "code-moved": ["neutral", "code-moved", "The code of {subject} has only moved: {files}."],
  "changed-under-code": ["wider", "changed-under-code", "The code of {readers} may rely on what has changed: {why}"],
  "changed-under-guard": ["wider", "changed-under-guard", "The guards of {readers} read this tool, and may rely on what has changed: {why}"],

  "subtypes-recorded": ["neutral", "subtypes-recorded", "By the spec, {subject} has subtypes that the last release's lock did not record: {after}."],
  "tool-renamed": ["neutral", "tool-renamed", "It was named {before}."],
  "api-renamed": ["neutral", "api-renamed", "The API {before} is now named {after}. A host that configures it by name must follow."],
  "whitelist-moved": ["neutral", "whitelist-moved", "The whitelist is at {after}, and was at {before}."],
  "out-dir-taken": ["wider", "out-dir-taken", "Its tools are written to {subject}, which held those of {before}."],

  "finding-lowered": ["wider", "finding-raised", "The review's rule {subject} is {after}, and was {before}."],
  "finding-raised": ["narrower", "finding-lowered", "The review's rule {subject} is {after}, and was {before}."],
  "waiver-added": ["wider", "waiver-removed", "The review's finding {subject} is waived{where}."],
  "waiver-removed": ["narrower", "waiver-added", "The review's finding {subject} is no longer waived{where}."],
  "policy-loosened": ["wider", "policy-tightened", "The policy {subject} is looser: {what}."],
  "policy-tightened": ["narrower", "policy-loosened", "The policy {subject} is stricter: {what}."],
  "policy-unmatched": ["neutral", "policy-unmatched", "In the policy {subject}, {what}, which matches nothing here."],

  "error-detail-shown": ["wider", "text-changed", "The model now reads the API's own message on {subject}."],
  "text-changed": ["neutral", "text-changed", "The {text} is {after}. It was {before}."],
  "setting-changed": ["neutral", "setting-changed", "{subject} is {after}, and was {before}."],
});

export type RuleId = keyof typeof RULES;

export interface Change {
  /** Null where it concerns an API or the whole whitelist. */
  tool: string | null;
  direction: Direction;
  message: string;
  rule: RuleId;
  /** The argument, field or setting that changed. */
  subject?: string;
}

/** A change, and the key of the reach that it was found in. */
export interface KeyedChange extends Change {
  key: keyof AnyReach;
}

/** Fills a `{name}` of a message. Text and lists become code spans; `words` are toolmint's own, and stay as they are. */
type MessageValue = string | number | string[] | { words: string } | undefined;
export type MessageValues = { subject?: string } & Record<string, MessageValue>;
export type Report = (rule: RuleId, values: MessageValues) => void;

function valueInMessage(value: MessageValue): string {
  if (value === undefined) return "none";
  if (Array.isArray(value)) return codeSpans(value, Number.POSITIVE_INFINITY);
  return typeof value === "object" ? value.words : codeSpan(String(value));
}

export function changeOf(tool: string | null, rule: RuleId, values: MessageValues): Change {
  const { direction, text } = RULES[rule];
  // An empty subject is the root of the response.
  const subject = values.subject ? codeSpan(values.subject) : "the response";
  const message = text.replace(/\{(\w+)\}/g, (_, name) =>
    name === "subject" ? subject : valueInMessage(values[name]),
  );
  return { tool, direction, message, rule, ...(values.subject ? { subject: values.subject } : {}) };
}

/** The widenings first. */
export const inReportOrder = (changes: Change[]) =>
  DIRECTIONS.flatMap((direction) => changes.filter((change) => change.direction === direction));
