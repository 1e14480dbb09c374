// What came of the reads, in words: each difference once, with the tools that met it. Nothing here quotes an answer.

import { responsesOf } from "../plan/outputs/response.js";
import { schemasAt } from "../plan/outputs/selection.js";
import { type FieldPath, operationText } from "../runtime/descriptor.js";
import { groupBy } from "../runtime/maps.js";
import { formatPath } from "../runtime/paths.js";
import type { Context } from "../runtime/types.js";
import { throughLists } from "../spec/schema.js";
import { isAnswered, isEmpty, isShutOut, type Tried } from "./attempts.js";
import { type Edit, editsFor } from "./corrections.js";
import { type Misfit, misfitsOf } from "./misfits.js";
import type { Attempt, Difference, Read, VerifyResult } from "./types.js";

export interface Findings extends Pick<VerifyResult, "answered" | "unseen" | "empty" | "untried"> {
  differences: (Difference & { edits: Edit[] })[];
  /** Why some reads could not be sent at all. */
  faults: string[];
}

/** A difference as one read has met it. */
type Met = Omit<Difference, "api" | "tools" | "correctable"> & {
  edits?: Edit[];
  /** Tells apart the subjects that have one name. */
  place?: string | undefined;
};

const ORDER: Difference["kind"][] = ["credentials", "answer", "shape", "missing", "type", "paging", "null"];

export function findingsOf(all: Tried[], context: Context): Findings {
  const findings: Findings = { answered: [], differences: [], unseen: [], empty: [], untried: [], faults: [] };
  const met: (Met & { read: Read })[] = [];
  for (const tried of all) {
    const { read, attempts } = tried;
    const { name, api } = read.tool;
    const own = refusalsOf(tried);
    const { misfits, unseen } = misfitsOf(read, attempts, context);
    if (attempts.some(isAnswered) || misfits.length > 0) {
      own.push(...answerFaults(read, attempts, misfits));
      findings.answered.push(name);
      if (unseen.length > 0) findings.unseen.push({ tool: name, fields: unseen.map((path) => formatPath(path)) });
      const answers = attempts.filter(isAnswered);
      if (answers.length > 0 && answers.every((answer) => isEmpty(read, answer))) findings.empty.push(name);
    } else if (own.length === 0) {
      findings.untried.push({ tool: name, reason: whyUntried(tried) });
      findings.faults.push(...attempts.flatMap((attempt) => faultOf(api, attempt) ?? []));
    }
    met.push(...own.map((each) => ({ ...each, read })));
  }

  const groups = groupBy(met, ({ read, subject, place, message }) =>
    JSON.stringify([read.tool.api, place ?? subject, message]),
  );
  for (const group of groups.values()) {
    const {
      read,
      place,
      edits = [],
      ...first
    } = group.find((each) => each.edits?.length) ?? (group[0] as (typeof met)[0]);
    const tools = [...new Set(group.map((each) => each.read.tool.name))];
    findings.differences.push({ api: read.tool.api, ...first, tools, correctable: edits.length > 0, edits });
  }
  findings.differences.sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  return { ...findings, faults: [...new Set(findings.faults)] };
}

/** A 403 for a guessed record may be about that record, and so may one beside an answer. */
function refusalsOf({ read, attempts }: Tried): Met[] {
  const isOpen = attempts.some(isAnswered);
  return attempts.flatMap(({ result, isGuess }): Met[] => {
    if (result.ok) return [];
    const { kind, status } = result.error;
    if (kind === "bad_response" && status && status >= 300)
      return [
        { kind: "answer", subject: subjectOf(read, []), message: `The API answers with a redirect (HTTP ${status}).` },
      ];
    if (kind !== "unauthorized" || (status === 403 && (isGuess || isOpen))) return [];
    const message = status ? `The API refuses the credentials (HTTP ${status}).` : "The API's sign-in gives no token.";
    return [{ kind: "credentials", subject: read.tool.api, message }];
  });
}

function answerFaults(read: Read, attempts: Attempt[], misfits: Misfit[]): Met[] {
  const subject = subjectOf(read, []);
  const cause = attempts.find(({ unconfirmed }) => unconfirmed)?.unconfirmed;
  const stuck = attempts.flatMap((attempt) => attempt.stuck ?? []);
  const isCause = (misfit: Misfit) =>
    misfit.kind === "shape" ||
    (misfit.kind === "missing" && (misfit.suggestion !== undefined || misfit.use !== "shown"));
  // What is no answer lacks every field, which says nothing of the spec.
  const fields = misfits.filter((misfit) => !cause || misfit.kind !== "missing" || isCause(misfit));
  const isUnread = ({ result, stuck: told }: Attempt) =>
    !result.ok && result.error.kind === "bad_response" && !told && (result.error.status ?? 0) < 300;
  const message = cause ?? (attempts.some(isUnread) ? "The API's response could not be read." : undefined);
  return [
    ...(message && !misfits.some(isCause) ? [{ kind: "answer", subject, message } as const] : []),
    ...fields.map((misfit) => {
      const edits = editsFor(read, misfit);
      const isOfBody = misfit.path.length === 0;
      const place = isOfBody ? undefined : misfit.schemas[0]?.node?.jsonPath;
      return {
        kind: misfit.kind,
        subject: subjectOf(read, misfit.path),
        place,
        edits,
        ...wordsFor(read, misfit, edits),
      };
    }),
    ...stuck.map((told): Met => ({ kind: "paging", subject, message: told, hint: "Check the entry's paginate." })),
  ];
}

/** A field of a named schema is one subject, whichever operations return it. */
function subjectOf({ operation }: Read, path: FieldPath): string {
  if (path.length === 0) return operationText(operation);
  const holders = throughLists(schemasAt(responsesOf(operation), path.slice(0, -1))).filter(
    ({ type }) => type !== "null",
  );
  const name = holders.length === 1 ? holders[0]?.name : undefined;
  return name ? `${name}.${formatPath(path.slice(-1))}` : `${formatPath(path)} of ${operationText(operation)}`;
}

/** The runtime's word for a type. What a conversion needs has its article already, and `*` is any object. */
function withArticle(type: string): string {
  if (type.startsWith("a ")) return type;
  const noun = type.replace("*", "object");
  return `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
}

function missingMessage({ use, isRequired }: Extract<Misfit, { kind: "missing" }>): string {
  if (use === "bound") return "It is missing, so the filter on it passes no row.";
  return isRequired ? "It is missing, though the spec requires it." : "It is missing.";
}

function wordsFor({ tool }: Read, misfit: Misfit, edits: Edit[]): Pick<Met, "message" | "hint" | "suggestion"> {
  if (misfit.kind === "missing") {
    const [message, suggestion] = [missingMessage(misfit), misfit.suggestion];
    return suggestion ? { message, suggestion, hint: `It may have become ${suggestion}.` } : { message };
  }
  const { kind, expected, received } = misfit;
  if (kind === "null") return { message: "It is null, which the spec does not allow." };
  if (expected.includes("enum") && received === "string") return { message: "It has a value outside the spec's enum." };
  const wanted = expected.startsWith("a ") ? "the whitelist needs" : "the spec has";
  const message = `It is ${withArticle(received)}, where ${wanted} ${withArticle(expected)}.`;
  if (misfit.kind !== "shape" || typeof misfit.holds !== "object") return { message };
  const { key } = misfit.holds;
  const isBody = misfit.path.length === (tool.unwrap?.length ?? 0) && edits.length > 0;
  const edit = isBody ? ` With the overlay, the entry needs unwrap: ${formatPath([...misfit.path, key])}.` : "";
  return { message, hint: `The list is in its field ${key}.${edit}` };
}

/** The text of a misconfigured call names a variable or a key, and never holds a value. */
function faultOf(api: string, attempt: Attempt): string | undefined {
  const { result } = attempt;
  if (result.ok) return undefined;
  const { kind, message } = result.error;
  if (kind === "misconfigured")
    return `A read of ${api} cannot be sent: ${/: (.*?)\. Nothing was sent/s.exec(message)?.[1] ?? kind}.`;
  return isShutOut(attempt)
    ? `The API ${api} ${kind === "timeout" ? "did not answer in time" : "could not be reached"}.`
    : undefined;
}

function whyUntried({ read, attempts, lacking, isGivenUp }: Tried): string {
  const errors = attempts.flatMap(({ result }) => (result.ok ? [] : result.error));
  const error = errors.findLast(({ kind }) => kind !== "invalid_input") ?? errors.at(-1);
  if (isGivenUp && !error) return "left out, after other reads had failed to get through";
  if (!error) return lacking.length > 0 ? `no value for ${lacking.join(", ")}` : "its maxCalls allows no call";
  const { kind, status } = error;
  if (kind === "invalid_input") return "none of the arguments that were found is valid";
  if (kind === "denied") return read.tool.approval ? "it needs approval" : "a guard refused it";
  if (kind === "misconfigured") return "it is misconfigured";
  if (!status) return kind === "rate_limited" ? "a rate limit was reached" : "no answer came";
  const isGuess = attempts.every((attempt) => attempt.isGuess) && status < 500;
  const answer = status < 300 ? "the API said no" : `HTTP ${status}`;
  // The API's own message may hold a value, which this report never does.
  return isGuess ? `${answer} to the arguments that were guessed` : `${answer} (toolmint call --trace shows why)`;
}
