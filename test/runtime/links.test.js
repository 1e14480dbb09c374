import { createToolset, defineTool } from "toolmint/runtime";
import { findLinks } from "toolmint/runtime/links";
import { describe, expect, test } from "vitest";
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
const userText = `Share (${PLAN}), https://wiki.example, www.depot.example, https://wiki.example/a_(b), bo@depot.example, short.example/3AbC, app:/Open and https://wiki.example/?a=1&copy=2.`;
const send = async (text) => outcome(await createToolset([post]).startRun({ userText }).call("post", { text }));

test.each([
  "No links: see report.pdf, e.g. v1.2.3, 10.50 EUR, and/or 12:30. Note: a < b && c > d.",
  "[1]: Smith and others",
  "Note:this Re:Hello 10:30/11:00 Time:10:30am Due:2031/03/04 Price:$5/day At:2031-03-04T09:00:00Z Why:not? std::vector",
  '<p style="font-size:12px;color:#fff;text-align:center">a</p>',
  "HTTPS://Wiki.Example/plan SHORT.example/3AbC bo@Depot.Example APP:/Open",
  "**bo@depot.example**, 'bo@depot.example' or `bo@depot.example`",
  `<p style="background:url(${PLAN})">`,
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
  // Any scheme.
  "ms-teams:/l/chat",
  "(MS-Teams:l/chat)",
  "1.zoommtg:join?id=1",
  "search-ms:query=a",
  "spotify:track:6rq",
  "app:/123",
  "app\u200b:/open",
  `app:/open?url=${PLAN}`,
  // A vouched link, in another case.
  "https://wiki.example/Plan",
  "short.example/3aBc",
  "Bo@depot.example",
  "app:/open",
  "https://wi\u212ai.example/plan",
  // A vouched link, made longer.
  ...["_", "~", "*", "'", "`", "{", "+"].map((mark) => `${mark}bo@depot.example`),
  "_bo@depot.example_",
  "bo_www.depot.example",
  `${PLAN}_`,
  `${PLAN}~`,
  `[a](${PLAN}.)`,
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

describe.each(["user", "tool", "context"])("a link from the %s", (source) => {
  const list = defineTool({
    name: "list",
    description: "Lists.",
    input: z.looseObject({}),
    execute: ({ link }) => link,
  });
  const voucher = { user: { user: true }, tool: { tool: "list", path: [] }, context: { context: "link" } }[source];
  const rules = { from: [{ arg: ["url"], ...voucher }], linksFrom: [{ arg: ["text"], ...voucher }], findLinks };
  const open = defineTool({
    name: "open",
    description: "Opens.",
    input: z.looseObject({}),
    execute: () => null,
    ...rules,
  });
  async function given(link, ...calls) {
    const run = createToolset([list, open]).startRun({ userText: `Use ${link} today`, context: { link } });
    await run.call("list", { link });
    return Promise.all(calls.map(async (args) => outcome(await run.call("open", args))));
  }

  test.each(["url", "text"])("ignores case only in its scheme and host, in %s", async (arg) => {
    const links = ["https://short.example/3AbC", "HTTPS://SHORT.EXAMPLE/3AbC", "https://Short.example/3aBc"];
    const calls = links.map((link) => ({ [arg]: link }));
    expect(await given("https://Short.example/3AbC", ...calls)).toEqual(["ok", "ok", "denied"]);
    expect(await given("short.example/3AbC", { [arg]: "short.example/3aBc" })).toEqual(["denied"]);
    expect(await given("https://a.example/e\u0301", { [arg]: "https://a.example/\u00e9" })).toEqual(["denied"]);
  });

  test.each(["_", "~", "*", ".", "!", ")", "'", "?!"])("may end in %s", async (end) => {
    const link = `https://short.example/a${end}`;
    const texts = [link, `See (${link}).`, `[a](<${link}>)`, `${link} https://short.example/a`];
    // A user's sentence punctuation is not taken for part of a link.
    const shortened = source === "user" && !"_~*".includes(end) ? "ok" : "denied";
    expect(await given(link, ...texts.map((text) => ({ text })))).toEqual(["ok", "ok", "ok", shortened]);
  });
});

test("a link is given as it was written", () => {
  const links = findLinks(`Read ${PLAN}, then [this](//other.example/a).`);
  expect(new Set(links.map(([shortest]) => shortest))).toEqual(new Set(["//other.example/a", PLAN]));
});
