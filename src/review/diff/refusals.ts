// Compares the values that are refused because the spec gives them another meaning: other routes, and declared names.

import { canReach } from "../../plan/other-paths.js";
import type { RequestDescriptor } from "../../runtime/descriptor.js";
import { freeKeysOf } from "../free-keys.js";
import { missingFrom } from "../sets.js";
import type { ValueReader } from "../values.js";
import type { AnyReach } from "../workflows.js";
import type { Compare } from "./comparisons.js";

type Side = { request: RequestDescriptor; reach: AnyReach; read: ValueReader };

const spanning = ({ request }: Side) => request.parameters?.filter(({ slashes }) => slashes).map(({ name }) => name);

/** What `from` refuses, and `to` can send. A refusal that goes with the means to send it is no change. */
function freed(from: Side, to: Side) {
  const { request, reach, read } = to;
  // A value that begins to span segments is reported as such.
  const isComparable = from.request.path === request.path && missingFrom(spanning(from), spanning(to)).length === 0;
  const filling = { request, input: reach.input, shared: read.shared };
  const paths = isComparable ? from.request.otherPaths?.filter((pattern) => canReach(filling, pattern)) : [];
  const names = Object.entries(from.request.reserved ?? {}).flatMap(([location, reserved]) => {
    const lost = missingFrom(request.reserved?.[location as "query"], reserved);
    return lost.filter(freeKeysOf(request, reach, read, location)).map((name) => `${location}.${name}`);
  });
  return { paths: paths ?? [], names };
}

export const compareRefusals: Compare<RequestDescriptor> = (before, after, { old, now, readOld, readNew, report }) => {
  const [was, is] = [
    { request: before, reach: old, read: readOld },
    { request: after, reach: now, read: readNew },
  ];
  const [lost, gained] = [freed(was, is), freed(is, was)];
  if (lost.paths.length > 0) report("route-freed", { subject: after.path, routes: lost.paths });
  if (gained.paths.length > 0) report("route-refused", { subject: after.path, routes: gained.paths });
  for (const subject of lost.names) report("name-freed", { subject });
  for (const subject of gained.names) report("name-refused", { subject });
};
