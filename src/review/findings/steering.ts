// Rules about injected text: whether what the agent reads can choose where a call goes.

import type { ToolPlan, ValueSchema } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { apiPath, formatPath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { argumentsFilling, placementsOf } from "../arguments.js";
import { ownValue } from "../diff/sets.js";
import { groupBy } from "../group-by.js";
import { dataAt, wholePaths } from "../projection.js";
import { sameJson } from "../stable-json.js";
import { type Field, fieldsBelow, formatPattern, kindOf, type ValueReader } from "../values.js";
import { codeSpan, codeSpans } from "../wording.js";
import { type AnyReach, stepsOf } from "../workflows.js";
import type { RawFinding } from "./catalogue.js";
import { isFilterArgument, placeOfName, shownFields, wirePath } from "./fields.js";
import type { Judged, Scope } from "./scope.js";

const lastWordIn = (words: string) => new RegExp(`(^| )(${words.replaceAll(/,\s*/g, "|")})(e?s)?$`);

const ADDRESS = lastWordIn("url, uri, href, link, webhook, callback, endpoint, host, hostname, domain");
const RECIPIENT = lastWordIn(
  `to, cc, bcc, recipient, receiver, addressee, e ?mail, address, street, phone, phone number, participant, attendee,
  invitee, assignee, reviewer, member, collaborator, user, user ?name, login, channel, room`,
);
const ACCOUNT = lastWordIn("account, account number, iban, wallet, payee, beneficiary, destination, customer");
const ID = lastWordIn("id, pk, uuid, guid, sha, arn");
const DELIVERY = /^(to|cc|bcc)$|recipient|attendee|participant|invitee|payee|beneficiar|webhook|callback/i;
/** What people write. */
const PROSE = lastWordIn(
  "body, text, content, description, message, comment, note, title, subject, summary, bio, snippet",
);
/** Whoever writes to the user is one. */
const WRITER = lastWordIn("sender, from, author, reply to");
/** Specs seldom pin these down, but the API does: it assigns them, or checks their form. */
const CHECKED = lastWordIn(
  "id, pk, uuid, guid, sha, arn, key, slug, number, code, e ?mail, iban, phone, login, user ?name, at, date, time, timestamp",
);

const lastWords = (path: FieldPath) => wordsOf(path.at(-1) ?? "");

/** The strings that a tool shows and that nothing pins down. The empty path is the whole response. */
function freeTextOf(tool: ToolPlan, read: ValueReader): FieldPath[] {
  const { data, output } = tool.reach;
  const isText = (leaf: ValueSchema) => ["string", "any"].includes(kindOf(leaf)) && !leaf.enum && !leaf.format;
  const isMap = (leaf: ValueSchema) => leaf.additional && read.leaves([leaf.additional]).some(isText);
  const holdsText = (schemas: ValueSchema[]) => read.leaves(schemas).some((leaf) => isText(leaf) || isMap(leaf));
  const named = shownFields(tool).filter(({ freeText, path }) => freeText && !CHECKED.test(lastWords(path)));
  const undescribed = wholePaths(output).filter((path) => data && holdsText(dataAt(tool.reach, read, path)));
  return [...named.map(({ path }) => path), ...undescribed];
}

/** What the model chooses through this input, if it is a target. */
function targetOf(reach: AnyReach, { path, schemas }: Field, read: ValueReader): string | undefined {
  // Deep in a document, such names describe the document, unless they stand in its list of recipients or the like.
  if (path.length > 2 && !path.some((key) => DELIVERY.test(key))) return undefined;
  const open = read.leaves(schemas).filter((leaf) => !leaf.enum && ["string", "number", "any"].includes(kindOf(leaf)));
  if (open.length === 0 || open.every(({ format }) => /^(date|time)/.test(format ?? ""))) return undefined;
  const filled = placementsOf(reach).filter(
    (each) => path.length === 1 && argumentsFilling(reach, each).includes(path[0] ?? ""),
  );
  const names = [path, wirePath(reach, path), ...filled.map(({ to }) => to)].map(lastWords);
  const is = (pattern: RegExp, format = /$^/) =>
    names.some((name) => pattern.test(name)) || open.some((leaf) => format.test(leaf.format ?? "any"));

  // A read changes nothing, but can carry data off to a URL.
  if (is(ADDRESS, /^(ur[il]|iri|hostname)$/) && open.some((leaf) => kindOf(leaf) !== "number")) return "URL";
  if (reach.effect === "read") return undefined;
  if (is(ACCOUNT)) return "account";
  if (is(RECIPIENT, /email$/)) return "recipient";
  return filled.some(({ to }) => to[0] === "path") || (path.length <= 2 && is(ID, /^uuid$/)) ? "id" : undefined;
}

/** Whether a source or a person stands between the model and this input. */
function isGuarded({ approval, from = [], linksFrom = [] }: AnyReach, path: FieldPath, target: string): boolean {
  const vouched = [...from, ...(target === "URL" ? linksFrom : [])];
  if (approval === true || vouched.some(({ arg }) => sameJson(arg, path))) return true;
  return approval?.unless.some((each) => sameJson(each.path, path) && (each.enum ?? each.pattern)) ?? false;
}

/** Whether this output of a write may only repeat what the model sent, unchecked. */
function isEcho({ reach }: ToolPlan, path: FieldPath, read: ValueReader): boolean {
  if (reach.effect === "read") return false;
  return fieldsBelow(read, { path: [], schemas: [reach.input] }).some(
    (field) =>
      lastWords(wirePath(reach, field.path)) === lastWords(path) &&
      read.leaves(field.schemas).some((leaf) => !leaf.enum) &&
      !isGuarded(reach, field.path, ""),
  );
}

/** Returns the check of one tool or workflow. */
export function steeringChecker({ read, tools, reaches }: Scope) {
  const freeText = new Map(Array.from(tools.values(), (tool) => [tool.name, freeTextOf(tool, read)]));
  const steps = new Set([...reaches.values()].flatMap((reach) => stepsOf(reach, reaches).map(([name]) => name)));
  const fallbacks = new Set([...reaches.values()].map(({ fallback }) => fallback));
  const seen = [...freeText]
    .filter(([name]) => !reaches.get(name)?.internal || steps.has(name) || fallbacks.has(name))
    .flatMap(([name, paths]) => paths.map((path) => [name, ...path]));
  // The likeliest carriers are named first: what people write, as a read shows it.
  const rank = (path: FieldPath) =>
    Number(!PROSE.test(lastWords(path))) * 2 + Number(reaches.get(path[0] ?? "")?.effect !== "read");
  const carriers = codeSpans(seen.sort((a, b) => rank(a) - rank(b)).map(formatPattern), 3);

  /** A workflow's argument is taken to go to the step's input of the same name. */
  function targetInSteps(workflow: AnyReach, field: Field): string | undefined {
    return stepsOf(workflow, reaches)
      .filter(([, step]) => ownValue(step.input.properties, field.path[0] ?? "") && !isGuarded(step, field.path, ""))
      .map(([, step]) => targetOf(step, field, read))
      .find(Boolean);
  }

  function* checkTargets({ plan, reach }: Judged): Iterable<RawFinding> {
    if (seen.length === 0 || reach.internal) return;
    for (const field of fieldsBelow(read, { path: [], schemas: [reach.input] })) {
      const target = targetOf(reach, field, read) ?? targetInSteps(reach, field);

      if (!target || isFilterArgument(reach, field.path) || isGuarded(reach, field.path, target)) continue;
      const subject = formatPattern(field.path);
      const sources = target === "id" ? "<tool>.<field>" : "[$user, <tool>.<field>]";
      yield {
        rule: "steerable-input",
        subject,
        // A hook may check it, and no review can tell.
        minor: reach.validate !== undefined,
        place: placeOfName(plan, "input", subject, wirePath(reach, field.path).at(-1) ?? ""),
        message: `Free text that the agent reads can choose the ${target} in ${codeSpan(subject)}. It reads ${carriers}.`,
        fix: `Say what vouches for it, as in ${codeSpan(`from: ${sources}`)}, or give it an enum, or set \`approval: true\`.`,
      };
    }
  }

  function* checkSources({ plan, reach }: Judged): Iterable<RawFinding> {
    const loose = [...(reach.from ?? []), ...(reach.linksFrom ?? [])].flatMap((voucher) => {
      const source = "tool" in voucher && tools.get(voucher.tool);
      if (!source) return [];
      const path = apiPath(voucher.path, source.reach.outputRules);
      const echoes = isEcho(source, path, read);
      if (!echoes && !freeText.get(source.name)?.some((each) => sameJson(each, path))) return [];
      const isProse = [PROSE, WRITER].some((pattern) => pattern.test(lastWords(path)));
      return { arg: voucher.arg, echoes, isProse, text: formatPath([source.name, ...voucher.path]) };
    });
    for (const [subject, sources] of groupBy(loose, ({ arg }) => formatPath(arg))) {
      const clauses = Array.from(
        groupBy(sources, ({ echoes }) => echoes),
        ([echoes, own]) => {
          const names = codeSpans(own.map(({ text }) => text));
          return echoes
            ? `whatever the model sent, which comes back in ${names}`
            : `whatever stands in the free text of ${names}`;
        },
      );
      yield {
        rule: "loose-source",
        subject,
        // A name or the like is free only as far as the API lets strangers choose it.
        minor: !sources.some(({ echoes, isProse }) => echoes || isProse),
        place: placeOfName(plan, "input", subject, wirePath(reach, sources[0]?.arg ?? []).at(-1) ?? ""),
        message: `${codeSpan(subject)} admits ${clauses.join(", and ")}.`,
        fix: "Name a field that the API assigns, or `$user`. Waive this if only trusted people can write there.",
      };
    }
  }

  return (judged: Judged) => [...checkTargets(judged), ...checkSources(judged)];
}
