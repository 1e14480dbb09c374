// Rules about injected text: whether what the agent reads can choose where a call goes, or a link that it passes on,
// and whether a source of `from` or `linksFrom` vouches for more than it seems to.

import { operationNames } from "../../plan/vocabulary.js";
import type { FieldPath, Voucher } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { apiPath, formatPath, isAt, isSamePath, startsWith } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { argumentsFilling, placementsOf } from "../arguments.js";
import { ownValue } from "../sets.js";
import { type Field, kindOf, type ValueReader } from "../values.js";
import { codeSpan, codeSpans, voucherText } from "../wording.js";
import { type AnyReach, type Reaches, usedBy } from "../workflows.js";
import type { RawFinding } from "./catalogue.js";
import { endingIn, type FreeText, isFreeText, isProse } from "./free-text.js";
import { isFilterArgument, isScoped, type Judged, placeOfInput, type Surroundings, wirePath } from "./judged.js";

const isAddress = endingIn("url, uri, href, link, webhook, callback, endpoint, host, hostname, domain");
const isRecipient = endingIn(
  `to, cc, bcc, recipient, receiver, addressee, e ?mail, address, street, phone, phone number, participant, attendee,
  invitee, assignee, reviewer, member, collaborator, user, user ?name, login, channel, room`,
);
const isAccount = endingIn("account, account number, iban, wallet, payee, beneficiary, destination, customer");
export const isId = endingIn("id, pk, uuid, guid, sha, arn");
const DELIVERY = /^(to|cc|bcc)$|recipient|attendee|participant|invitee|payee|beneficiar|webhook|callback/i;
/** The name of an operation whose text is meant for other people has such a verb, or ends in such a noun. */
const SENDS =
  /(^| )(send|reply|forward|notify|publish|tweet)( |$)|(^| )(comment|message|e?mail|invite|invitation|issue|pull|(pull|merge) request|review|ticket|discussion|replie)s?$/;

/** What the model chooses through an input. A `link` is any that it writes in a text for other people. */
type Choice = "URL" | "account" | "recipient" | "id" | "link";

const sendsToPeople = (reach: AnyReach, operationId?: string) =>
  operationNames({ id: operationId, path: reach.request.path }).some((name) => SENDS.test(name)) ||
  placementsOf(reach).some(({ to }) => to.some((key) => DELIVERY.test(key) || key === "channel"));

function choiceOf({ plan, reach }: Judged, { path, schemas }: Field, read: ValueReader): Choice | undefined {
  // Deep in a document, such names describe the document, unless they stand in its list of recipients or the like.
  const isShallow = path.length <= 2 || path.some((key) => DELIVERY.test(key));
  const open = read.leaves(schemas).filter((leaf) => !leaf.enum && ["string", "number", "any"].includes(kindOf(leaf)));
  if (open.length === 0 || open.every(({ format }) => /^(date|time)/.test(format ?? ""))) return undefined;
  const filled = placementsOf(reach).filter(
    (each) => path.length === 1 && argumentsFilling(reach, each).includes(path[0] ?? ""),
  );
  const names = [path, wirePath(reach, path), ...filled.map(({ to }) => to)];
  const is = (isNamed: (name: FieldPath) => boolean, format?: RegExp) =>
    isShallow && (names.some(isNamed) || open.some((leaf) => format?.test(leaf.format ?? "")));

  // A read changes nothing, but can carry data off to a URL.
  if (is(isAddress, /^(ur[il]|iri|hostname)$/) && open.some((leaf) => kindOf(leaf) !== "number")) return "URL";
  if (reach.effect === "read") return undefined;
  if (is(isAccount)) return "account";
  if (is(isRecipient, /email$/)) return "recipient";
  if (filled.some(({ to }) => to[0] === "path") || (path.length <= 2 && is(isId, /^uuid$/))) return "id";
  const isMessage = names.some(isProse) && open.some((leaf) => isFreeText(leaf) && !leaf.patterns);
  return isMessage && "operation" in plan && sendsToPeople(reach, plan.operation.id) ? "link" : undefined;
}

/** Whether a source or a person stands between the model and this input. */
export function isGuarded(
  { approval, from = [], linksFrom = [] }: AnyReach,
  path: FieldPath,
  choice?: Choice,
): boolean {
  if (approval === true || from.some(({ arg }) => isSamePath(arg, path))) return true;
  if ((choice === "URL" || choice === "link") && linksFrom.some(({ arg }) => startsWith(path, arg))) return true;
  return approval?.unless.some((each) => isSamePath(each.path, path) && (each.enum ?? each.pattern)) ?? false;
}

const isBounded = (reach: AnyReach, path: FieldPath, choice: Choice, reaches: Reaches) =>
  isGuarded(reach, path, choice) || isScoped(reach, path, reaches);

/** A workflow's argument is taken to go to the step's input of the same name. */
function choiceInSteps(workflow: AnyReach, field: Field, { read, reaches, tools }: Surroundings): Choice | undefined {
  for (const [name, { input }] of usedBy(workflow, reaches)) {
    const step = tools.get(name);
    const choice = step && ownValue(input.properties, field.path[0] ?? "") && choiceOf(step, field, read);
    if (choice && !isBounded(step.reach, field.path, choice, reaches)) return choice;
  }
  return undefined;
}

function wordingFor(choice: Choice, subject: string, carriers: string): Pick<RawFinding, "rule" | "message" | "fix"> {
  if (choice === "link") {
    return {
      rule: "steerable-link",
      message: `Free text that the agent reads can put a link in ${codeSpan(subject)}, which other people get. It reads ${carriers}.`,
      fix: "Say what vouches for its links, as in `linksFrom: [$user]`, or set `approval: true`.",
    };
  }
  const sources = choice === "id" ? "<tool>.<field>" : "[$user, <tool>.<field>]";
  const scope =
    choice === "id" || choice === "account" ? " give the tool a `target` that finds only the caller's records," : "";
  return {
    rule: "steerable-input",
    message: `Free text that the agent reads can choose the ${choice} in ${codeSpan(subject)}. It reads ${carriers}.`,
    fix: `Say what vouches for it, as in ${codeSpan(`from: ${sources}`)},${scope} give it an enum, or set \`approval: true\`.`,
  };
}

export function* checkSteering(judged: Judged, around: Surroundings, { carriers }: FreeText): Iterable<RawFinding> {
  const { reach, inputs } = judged;
  if (!carriers || reach.internal || reach.approval === true) return;
  for (const field of inputs) {
    const choice = choiceOf(judged, field, around.read) ?? choiceInSteps(reach, field, around);
    if (!choice || isFilterArgument(reach, field.path) || isBounded(reach, field.path, choice, around.reaches))
      continue;
    const subject = formatPath(field.path);
    // A hook may check it, and no review can tell.
    const minor = reach.validate !== undefined;
    yield { ...wordingFor(choice, subject, carriers), subject, minor, place: placeOfInput(judged, field.path) };
  }
}

/** Whoever writes to the user is one. */
const isWriter = endingIn("sender, from, author, reply to");

const lastWords = (path: FieldPath) => wordsOf(path.at(-1) ?? "");

/** Whether this output of a write may only repeat what the model sent, unchecked. */
function isEcho({ reach, inputs }: Judged, path: FieldPath, read: ValueReader): boolean {
  if (reach.effect === "read") return false;
  return inputs.some(
    (field) =>
      lastWords(wirePath(reach, field.path)) === lastWords(path) &&
      read.leaves(field.schemas).some((leaf) => !leaf.enum) &&
      !isGuarded(reach, field.path),
  );
}

/** Undefined for a source that vouches for no more than it seems to. */
export function loosenessOf(voucher: Voucher, { tools, read }: Surroundings, { byTool }: FreeText) {
  const source = "tool" in voucher && tools.get(voucher.tool);
  if (!source) return undefined;
  const path = apiPath(voucher.path, source.reach.outputRules);
  const echoes = isEcho(source, path, read);
  if (!echoes && !byTool.get(voucher.tool)?.some((each) => isAt(path, each))) return undefined;
  // A name or the like is free only as far as the API lets strangers choose it.
  return { echoes, isMinor: !echoes && !isProse(path) && !isWriter(path) };
}

export function* checkSources(judged: Judged, around: Surroundings, freeText: FreeText): Iterable<RawFinding> {
  const { from = [], linksFrom = [] } = judged.reach;
  const loose = [...from, ...linksFrom].flatMap((voucher) => {
    const looseness = loosenessOf(voucher, around, freeText);
    return looseness ? { ...looseness, arg: voucher.arg, text: voucherText(voucher) } : [];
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
      minor: sources.every(({ isMinor }) => isMinor),
      place: placeOfInput(judged, sources[0]?.arg ?? []),
      message: `${codeSpan(subject)} admits ${clauses.join(", and ")}.`,
      fix: "Name a field that the API assigns, or `$user`. Waive this if only trusted people can write there.",
    };
  }
}
