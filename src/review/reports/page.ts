// One self-contained page. Its data travels as JSON, which its script shows only as text.

import { createHash } from "node:crypto";
import layout from "../../../templates/reports/page/layout.html.hbs";
import style from "../../../templates/reports/page/style.css" with { type: "text" };
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { counted } from "../../diagnostics/render.js";
import script from "../page/main.client.js?text";
import { pageData, type ReviewedAgent } from "./page-data.js";

const hashOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
/** A browser hashes what it has parsed, and it parses every line end as LF. */
const asParsed = (text: string) => text.replaceAll("\r\n", "\n");

export function reviewPage(agents: ReviewedAgent[]) {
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
