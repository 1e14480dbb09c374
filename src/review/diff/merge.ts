// Compares `merge`: what it reads, and what of that it sends back.

import type { Reach } from "../../plan/types.js";
import type { FieldPath, Merge } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { mergeText } from "../wording.js";
import { type Compare, changed, checks, members } from "./comparisons.js";
import { compareRefusals } from "./request.js";

/** Each shape once, at the shortest path to it. */
function shapesOf({ shapes = [] }: Merge) {
  const paths = new Map<number, FieldPath>(shapes.length > 0 ? [[0, []]] : []);
  for (const [index, path] of paths) {
    const { fields = {}, others } = shapes[index] ?? {};
    for (const [key, inner] of [...Object.entries(fields), ["*", others] as const]) {
      if (typeof inner === "number" && !paths.has(inner)) paths.set(inner, [...path, key]);
    }
  }
  return [...paths].map(([index, path]) => ({
    ...shapes[index],
    path,
    at: (key: string) => formatPath([...path, key]),
  }));
}

const protections = (merge: Merge) => [
  ...(merge.readOnly ?? []).map((path) => `merge does not send ${formatPath(path)} back`),
  ...shapesOf(merge).flatMap(({ path, partial, needs = [], at }) => [
    ...(partial && path.length > 0 ? [`merge never replaces ${formatPath(path)} whole`] : []),
    ...needs.map((key) => `merge needs ${at(key)} in each call`),
  ]),
];

/** The API may erase what a PUT leaves out. */
const omissions = (merge: Merge) =>
  shapesOf(merge).flatMap(({ path, fields = {}, others, unlessMasked = [], at }) => [
    ...Object.keys(fields).flatMap((key) => (fields[key] === false ? at(key) : [])),
    ...unlessMasked.map((key) => `${at(key)}, if masked`),
    ...(others === false ? [`the undeclared fields of ${formatPath(path) || "the body"}`] : []),
  ]);

export const compareMerge: Compare<Reach["merge"]> = (old, now, diff) => {
  changed("behaviour-changed")(old && mergeText(old), now && mergeText(now), diff);
  if (!old || !now) return;
  compareRefusals(old.request, now.request, diff);
  checks(protections)(old, now, diff);
  members("omission-added", omissions)(old, now, diff);
};
