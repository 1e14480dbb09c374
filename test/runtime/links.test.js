import { createToolset, defineTool } from "toolmint/runtime";
import { findLinks } from "toolmint/runtime/links";
import { expect, test } from "vitest";
import { z } from "zod";
import { outcome } from "../support/calls.js";

const post = defineTool({
  name: "post",
  description: "Posts a note. It sends nothing anywhere.",
  input: z.object({ text: z.string() }),
  linksFrom: [{ arg: ["text"], user: true }],
  findLinks,
  execute: () => null,
});
const PLAN = "https://wiki.example/plan";
const userText = `Share (${PLAN}), https://wiki.example, www.depot.example, https://wiki.example/a_(b) and https://wiki.example/?a=1&copy=2.`;
const send = async (text) => outcome(await createToolset([post]).startRun({ userText }).call("post", { text }));

test.each([
  "No links: see report.pdf, e.g. v1.2.3, 10.50 EUR, and/or 12:30. Note: a < b && c > d.",
  "[1]: Smith and others",
  `See ${PLAN}.`,
  `Link:${PLAN}, or "www.depot.example"!`,
  `**${PLAN}**`,
  `[the plan](${PLAN}) and ![](${PLAN} "title"), [top](#top)`,
  `[${PLAN}](${PLAN})`,
  `[the plan][1]\n\n[1]: ${PLAN}`,
  `<${PLAN}> or <${PLAN}|the plan>`,
  `<p><a href="${PLAN}">the plan</a></p><p><a href='${PLAN}'>${PLAN}</a></p><p>Bye</p><img src="${PLAN}"/>`,
  "[a](https://wiki.example/a_(b)) https://wiki.example/a_(b).",
  'https://wiki.example/?a=1&copy=2 <a href="https://wiki.example/?a=1&amp;copy=2">a</a>',
])("only vouched links: %j", async (text) => {
  expect(await send(text)).toBe("ok");
});

test.each([
  "https://other.example",
  "HTTP://OTHER.EXAMPLE",
  "other.example/?q=1",
  "visit other.xyz",
  "other.app",
  "пример.рф",
  "xn--e1afmkfd.xn--p1ai",
  "//other.example/a",
  "//intranet/a",
  "\\\\intranet\\share",
  "192.0.2.1/a",
  "http://3221225985/",
  "http://[2001:db8::1]/",
  "https:other",
  "localhost:8080",
  "bo@other.example",
  "mailto:bo",
  "tel:5550100",
  "app://open",
  "data:text/html,hello",
  "_other.example_",
  "看other.example看",
  `${"a".repeat(60)}.${"b".repeat(60)}.other.example`,
  "a.b.c.d.e.f.g.h.i.j.k.l.other.example",
  "other。example",
  "ｏｔｈｅｒ．ｅｘａｍｐｌｅ",
  "other.exa\u200bmple",
  "other\\.example",
  "other&period;example",
  "other<b></b>.example",
  "other<made-up>.example",
  "other.exa<!-- -->mple",
  "a-www.depot.example",
  // A vouched link, made longer.
  `${PLAN}?q=1`,
  `${PLAN}/../admin`,
  `${PLAN})?q=1`,
  `${PLAN}\u00a0q`,
  "https://wiki.example.other.example",
  "https://wiki.example@3221225985",
  'https://wiki.example"@3221225985',
  "https://wiki.example>@3221225985",
  "https://wiki.example|@3221225985",
  `other.example/?to=${PLAN}`,
  // Markup.
  "![](/a/relative/path)",
  `[${PLAN}](https://other.example)`,
  `[a](${PLAN})[b](elsewhere)`,
  "[a](\n<else where>)",
  "[a](&#104;ttp&#58;&#47;&#47;3221225985)",
  "[a]: elsewhere",
  "x]:\n[a]: elsewhere",
  "> [a]:\n> elsewhere 'title'",
  "<app:open>",
  '<a href="ht\ntp:/\t/3221225985">a</a>',
  "<img/src=elsewhere>",
  `<a href="${PLAN}\n?q=1">a</a>`,
  `<img srcset="${PLAN} 1x, elsewhere 2x">`,
  "`<!--` <a href = 'elsewhere'>a</a>",
  '<p style="background:url(elsewhere)">',
  '<p style="background:&#117;rl(elsewhere)">',
  '<p style="background:u\\72l(elsewhere)">',
  '<meta http-equiv="refresh" content="0;elsewhere">',
])("an unvouched link: %j", async (text) => {
  expect(await send(text)).toBe("denied");
});

test("a link is given as it was written", () => {
  expect(findLinks(`Read ${PLAN}, then [this](//other.example/a).`)).toEqual(["//other.example/a", PLAN]);
});
