// Follows `from`: a tool that can return more records vouches for more values, in every tool that relies on it.
import type { Reach } from "../../plan/types.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath, isAt } from "../../runtime/paths.js";
import { bodyPath } from "../projection.js";
import { SETTINGS } from "../settings/index.js";
import { codeSpan, conversionText } from "../wording.js";
import type { Reaches } from "../workflows.js";
import { VOUCHED } from "./guards.js";
import { changeOf, type KeyedChange } from "./rules.js";

const RULE_FOR = { wider: "source-widened", narrower: "source-narrowed" } as const;

/** An argument of `tool` that took its values from the tool `source` before, and still does. */
interface Link {
  tool: string;
  key: keyof typeof VOUCHED;
  subject: string;
  source: string;
  /** The field of the source, as its `output` now names it. */
  path: FieldPath;
}

function keptLinks(old: Reaches, now: Reaches): Link[] {
  return [...now].flatMap(([tool, reach]) =>
    (["from", "linksFrom"] as const).flatMap((key) => {
      const before = new Set(old.get(tool)?.[key]?.flatMap((each) => ("tool" in each ? each.tool : [])));
      return (reach[key] ?? [])
        .filter((each) => "tool" in each)
        .filter((each) => before.has(each.tool))
        .map(({ arg, tool: source, path }) => ({ tool, key, subject: formatPath(arg), source, path }));
    }),
  );
}

/** `from` compares what the model sees, so a field that is converted otherwise vouches for other values. */
function conversionChange({ source, path }: Link, old: Reaches, now: Reaches): string | undefined {
  const [was, is] = [old.get(source), now.get(source)];
  if (!was || !is) return undefined;
  const field = bodyPath(is, path);
  const conversionIn = (side: Reach) => {
    const convert = side.outputRules?.find((rule) => isAt(field, bodyPath(side, rule.path)))?.convert;
    return convert ? codeSpan(conversionText(convert)) : "none";
  };
  const [before, after] = [conversionIn(was), conversionIn(is)];
  if (before === after) return undefined;
  return `The conversion of ${codeSpan(formatPath(path))} is ${after}, and was ${before}.`;
}

/** What these changes mean for the tools that rely on the changed ones. */
export function changesThroughSources(changes: KeyedChange[], old: Reaches, now: Reaches): KeyedChange[] {
  const links = keptLinks(old, now);
  const followed = new Map<string, KeyedChange>();
  // Each entry is a tool whose records have changed, with the change that it all started from.
  const pending = changes
    .filter(({ key }) => SETTINGS[key].selects)
    .map(({ tool, direction, message }) => ({ tool, direction, why: message }));

  function follow({ tool, key, subject, source }: Link, direction: keyof typeof RULE_FOR, why: string) {
    const identity = [tool, key, subject, source, direction].join(" ");
    if (followed.has(identity)) return;
    const values = { subject, source, what: { words: VOUCHED[key] }, why: { words: why } };
    followed.set(identity, { ...changeOf(tool, RULE_FOR[direction], values), key });
    pending.push({ tool, direction, why });
  }

  for (const link of links) {
    const why = conversionChange(link, old, now);
    if (why) follow(link, "wider", why);
  }
  const bySource = groupBy(links, ({ source }) => source);
  for (const { tool, direction, why } of pending) {
    if (direction === "neutral") continue;
    for (const link of bySource.get(tool ?? "") ?? []) if (link.tool !== tool) follow(link, direction, why);
  }
  return [...followed.values()];
}
