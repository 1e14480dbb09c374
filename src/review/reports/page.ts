// One self-contained page. Its data travels as JSON, which its script shows only as text.

import { createHash } from "node:crypto";
import layout from "../../../templates/reports/page/layout.html.hbs";
import style from "../../../templates/reports/page/style.css" with { type: "text" };
import { counted } from "../../diagnostics/render.js";
import type { Plan } from "../../plan/types.js";
import { escapeInvisible } from "../invisible.js";
import script from "../page/main.client.js?text";
import type { Revision } from "../page/types.js";
import type { Review } from "../review.js";
import { pageData, type ReviewedAgent } from "./page-data.js";
import type { Comparison } from "./views.js";

const hashOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
/** A browser hashes what it has parsed, and it parses every line end as LF. */
const asParsed = (text: string) => text.replaceAll("\r\n", "\n");

export function reviewPage(
  given: Plan | ReviewedAgent[],
  ...rest: [] | [Review & Partial<Comparison>, string, Revision?]
) {
  const agents = (
    Array.isArray(given) ? given : [{ plan: given, review: rest[0], whitelist: rest[1], revision: rest[2] }]
  ) as ReviewedAgent[];
  const whitelist = agents[0] && agents.length === 1 ? agents[0].whitelist : counted(agents.length, "agent");
  const [code, css] = [asParsed(script), asParsed(style)];
  return layout({
    whitelist: escapeInvisible(whitelist),
    policy: `default-src 'none'; script-src ${hashOf(code)}; style-src ${hashOf(css)}; base-uri 'none'; form-action 'none'`,
    data: JSON.stringify(pageData(agents)).replaceAll("<", "\\u003c"),
    code,
    css,
  });
}
