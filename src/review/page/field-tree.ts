// A request's or a response's fields, used and unused.
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { fields } from "./data.js";
import { code, el, foreign, joined, tag } from "./elements.js";
import { fold } from "./lists.js";
import type { FieldRow } from "./types.js";

/** `user` is the model or, for an internal tool, its caller. */
const statesFor = (user: string): Record<FieldRow["state"], string> => ({
  exposed: `${user} sets`,
  built: `${user} fills`,
  bound: "host sets",
  hidden: "hidden",
  shown: "shown",
  withheld: "withheld",
});

const isUsed = ({ state }: FieldRow) => state !== "hidden" && state !== "withheld";

function fieldLine(field: FieldRow, user: string) {
  const { name, type, state, mark, argument, shownAs, source, limits = [] } = field;
  const details = [
    field.in,
    field.format ? `${type} (${field.format})` : type,
    argument && ["from the argument ", code(argument)],
    shownAs && ["shown as ", code(shownAs)],
    source && ["← ", code(source)],
    ...limits.map((limit) => foreign("span", limit)),
    field.more && "more below",
  ];
  const line = el(
    field.fields ? "summary.field" : "div.field",
    code(name),
    el("small", joined(details, " · ")),
    mark && tag(isUsed(field) && state !== "bound" ? mark : "quiet", mark),
    tag(state, field.inPart && state !== "bound" ? "in part" : statesFor(user)[state]),
  );
  line.classList.toggle("unused", !isUsed(field));
  if (field.note) line.title = escapeInvisible(field.note);
  return line;
}

function fieldRows(parentKey: string, indexes: number[], isTop: boolean, user: string): HTMLElement[] {
  const rows = indexes.flatMap((index) => fields[index] ?? []);
  return rows
    .sort((a, b) => Number(isUsed(b)) - Number(isUsed(a)))
    .map((field) => {
      const below = field.fields;
      if (!below) return fieldLine(field, user);
      const key = `${parentKey}/${field.in ?? ""}/${field.name}`;
      const draw = () => el("div.branch", fieldRows(key, below, false, user));
      return fold(key, fieldLine(field, user), draw, isUsed(field) && (field.inPart ?? isTop));
    });
}

export const tree = (key: string, indexes: number[], user: string, whenEmpty: string) =>
  indexes.length > 0 ? el("div.tree", fieldRows(key, indexes, true, user)) : el("p.padded.soft", whenEmpty);
