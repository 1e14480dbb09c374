// Whether a call needs approval, who gives it, and what that person is shown.
import type { Call, GuardResult, Input } from "../call.js";
import { meets, withImpliedMinimum } from "../constraints.js";
import type { ToolDescriptor } from "../descriptor.js";
import { clip, clipStrings, unicodeEscapes } from "../escape.js";
import { denied } from "../failure.js";
import { deepFreeze, mapJson } from "../json.js";
import { everyAt, formatPath } from "../paths.js";
import { fill } from "../text/custom.js";
import type { ApprovalRequest, GuardRequest, UnvouchedValue } from "../types.js";
import { keysOfAll } from "./facts.js";
import { isSummable, type Totals } from "./limits.js";
import { type TargetRecord, targetOf } from "./target.js";
import { type Claim, isAmong, linksIn, unvouchedFailure } from "./vouching.js";

export const guardFailed = () => denied("A check on this call failed, so it was not made. Tell the user.");

/** `totals` are the run's sums by argument, with this call in them. Where they are not known, a `total` does not hold. */
export function isUnlessMet({ approval }: ToolDescriptor, input: Input, totals: Totals | undefined): boolean {
  if (typeof approval !== "object") return approval !== true;
  return (
    approval.unless.length > 0 &&
    approval.unless.every(
      ({ path, total, ...rules }) =>
        everyAt(input, path, (value) =>
          value === null ? Boolean(rules.enum?.includes(null)) : meets(value, withImpliedMinimum(rules)),
        ) &&
        (total === undefined || (isSummable(input, path) && totals?.get(formatPath(path))?.lte(total))),
    )
  );
}

/** What a person is asked about. `claims` are those that nothing vouches for. */
interface Question {
  request: GuardRequest;
  claims: Claim[];
  records: TargetRecord[] | undefined;
}

export function approvalRequest(tool: ToolDescriptor, question: Question, partOf?: string): ApprovalRequest {
  const { request, claims, records = [] } = question;
  const unvouched = deepFreeze(claims.map(({ argument, value, rule }): UnvouchedValue => ({ argument, value, rule })));
  const target = tool.target && targetOf(tool.target, records);
  const message = messageOf(tool, { input: request.input, target });
  const asked = { ...request, message, unvouched, partOf, ...(tool.target && { target }) };
  return Object.freeze({ ...asked, prompt: [promptOf(asked), ...recordLines(records)].join("\n") });
}

/** Waits on a person, with the call's clock stopped, for as long as the toolset is open. */
export type WaitForPerson = <T>(call: Call, wait: () => Promise<T>) => Promise<T>;

/** Throws if nobody answers. */
export async function approve(
  call: Call,
  tool: ToolDescriptor,
  question: Question,
  waitForPerson: WaitForPerson,
): Promise<GuardResult> {
  const [{ claims }, { enclosing }] = [question, call];
  const workflow = enclosing.findLast((outer) => outer.isWorkflow && outer.guardResult?.approval?.approved);
  if (workflow) return approveStep(tool, workflow, claims);

  const own = [call, ...enclosing].find(({ options }) => options.approve)?.options.approve;
  const partOf = (enclosing.at(-1) ?? call.fallbackFor)?.name;
  for (const [by, approver] of [["call", own] as const, ["toolset", call.toolset.approve] as const]) {
    if (!approver) continue;
    const ask = () => approver(approvalRequest(tool, question, partOf));
    const answer = await waitForPerson(call, () => call.askHost(ask, guardFailed));
    if (answer === "toolset" && by === "call") continue;
    return decision(by, answer === true);
  }
  const because = claims[0] ? `Nothing vouches for ${claims[0].argument}, so this` : "This";
  throw denied(`${because} call needs approval, and nobody is set up to give it. Tell the user.`);
}

const declined = () => denied("The call was not approved. Do not repeat it; ask the user how to go on.");

export function decision(by: "call" | "toolset" | "parent", approved: boolean, cause = declined): GuardResult {
  return { approval: { by, approved }, refusal: approved ? undefined : { guard: "approval", cause: cause() } };
}

/** A workflow's approval covers its steps, but of their unvouched values only those that the person saw. */
function approveStep(tool: ToolDescriptor, workflow: Call, claims: Claim[]): GuardResult {
  const values: unknown[] = claims.length > 0 && tool.findLinks ? linksIn(tool, workflow.input).flat() : [];
  mapJson(workflow.input, (leaf) => values.push(leaf));
  const seen = keysOfAll(values);
  const unseen = claims.find(({ parts }) => !parts.every((part) => isAmong(part, seen)));
  return unseen ? decision("parent", false, () => unvouchedFailure(unseen)) : decision("parent", true);
}

/** What is invisible, what reorders or breaks a line, and what would start markup if the text were rendered. */
const HIDING =
  /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Z}|<(?=[!/?a-zA-Z])|(?<=\])[([]|(?<=\p{M}{4})\p{M}/gu;
/** Enough spaces push the rest to where a new line would start. */
const PADDING = / {8,}/g;
const LONG = 200;

const visible = (text: string) =>
  text.replace(HIDING, unicodeEscapes).replace(PADDING, ({ length }) => ` (${length} spaces) `);

const written = (value: unknown) =>
  visible(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part)) ?? "null");

/** Long values are cut, so that none crowds out the author's words. They are whole among the arguments. */
function messageOf({ approvalMessage }: ToolDescriptor, values: object): string | undefined {
  if (approvalMessage === undefined) return undefined;
  const message = fill(approvalMessage, clipStrings(values, LONG) as object).trim();
  return visible(message.replace(/\s*\n\s*/g, " "));
}

type Asked = Pick<ApprovalRequest, "tool" | "input" | "message" | "unvouched" | "partOf">;

/** Each line's start is ours, and no value can end its line. */
function promptOf({ tool, input, message, unvouched, partOf }: Asked): string {
  let lines = [`Allow ${tool}${partOf === undefined ? "" : `, as part of ${partOf}`}?`];
  if (message) lines.push(`About it: ${message}`);
  if (unvouched.length > 0) {
    const wording = { from: "", linksFrom: "a link in ", sameRow: "as one row, " };
    const values = unvouched.map(({ rule, argument, value }) => `${wording[rule]}${argument}: ${written(value)}`);
    lines = [...lines, "Nothing vouches for:", ...listed(values)];
  }
  const args = Object.entries(input).filter(([, value]) => value !== undefined);
  return [...lines, args.length > 0 ? "Arguments:" : "It has no arguments.", ...listed(args.map(labelled))].join("\n");
}

const labelled = ([key, value]: [string, unknown]) =>
  `${/^[\w$@-]+$/.test(key) ? key : written(key)}: ${written(value)}`;

const MAX_RECORDS = 20;
const MAX_FIELDS = 40;

/** They come last and are cut, since anyone may have written a record's text. The request's `target` has them whole. */
function recordLines(records: TargetRecord[]): string[] {
  const lines = records.slice(0, MAX_RECORDS).flatMap(({ args, record }) => {
    const fields = Object.entries(record as object).map((field) => clip(labelled(field), 2 * LONG));
    const which = records.length > 1 ? ` for ${clip(Object.values(args).map(written).join(", "), LONG)}` : "";
    const rest = fields.length > MAX_FIELDS ? [`(${fields.length - MAX_FIELDS} more fields)`] : [];
    return [`The record${which}, as the API has it now:`, ...listed(fields).slice(0, MAX_FIELDS), ...rest];
  });
  return records.length > MAX_RECORDS ? [...lines, `(${records.length - MAX_RECORDS} more records)`] : lines;
}

/** Long lines come last, where they push no other out of sight. */
const listed = (lines: string[]) =>
  lines.toSorted((a, b) => Math.max(a.length, LONG) - Math.max(b.length, LONG)).map((line) => `- ${line}`);
