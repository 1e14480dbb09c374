// Ten tasks for examples/triage, in one repository. The benchmark runs them too.
//
// `solve(turn)` stands in for a model: `turn` makes some calls at once, and gives the texts that the model would read.
// `check(api, read)` compares Gitea's own state with the request, or with all that was read.
import assert from "node:assert/strict";
import { FILE } from "./triage-repository.js";

export async function readToEnd(turn, [tool, args], ...alongside) {
  const [text] = await turn([tool, args], ...alongside);
  const skip = /skip: (\d+)\.\]$/.exec(text)?.[1];
  if (skip) await readToEnd(turn, [tool, { ...args, skip: Number(skip) }]);
}

const numberOf = (title, table) => Number(new RegExp(`^(\\d+)\\|${title}\\|`, "m").exec(table)[1]);

const BETWEEN_WINDOWS = /\n```\n\[Characters .*\]\n```\n/g;

export function assertRead(read, facts, count) {
  assert.ok(facts.length >= count, `Gitea has only ${facts.length} of ${count}`);
  const whole = read.replace(BETWEEN_WINDOWS, "");
  const missing = facts.filter((fact) => !whole.includes(fact));
  assert.deepEqual(missing, []);
}

async function stateOf(api, number) {
  const { state, labels, assignees } = await api(`/issues/${number}`);
  return {
    state,
    labels: labels.map(({ name }) => name).sort(),
    assignees: (assignees ?? []).map(({ login }) => login).sort(),
    comments: (await api(`/issues/${number}/comments`)).map(({ body }) => body),
  };
}

const leaves = (number, expected) => async (api) =>
  assert.deepEqual(await stateOf(api, number), { state: "open", assignees: [], comments: [], ...expected });

export const IMPORT_TITLE = "The carrier import shows the wrong date";
export const QUESTION = "Which time zone is the terminal in?";
export const DUPLICATE = "This duplicates #1.";

export const TASKS = [
  {
    name: "search",
    request: "Which open issues are about the printer?",
    solve: (turn) => turn(["search_issues", { q: "printer" }]),
    async check(api, read) {
      const titles = (await api("/issues?limit=50")).map(({ title }) => title);
      assertRead(
        read,
        titles.filter((title) => title.includes("printer")),
        5,
      );
      assert.ok(!read.includes("The dock schedule"));
    },
  },
  {
    name: "list by label",
    request: "Who is working on each open bug?",
    solve: (turn) => turn(["search_issues", { label: "bug" }]),
    async check(api, read) {
      const bugs = await api("/issues?labels=bug");
      assertRead(
        read,
        bugs.flatMap(({ title, assignees }) => [title, ...(assignees ?? []).map(({ login }) => login)]),
        13,
      );
      assert.ok(!read.includes("needs-info"));
    },
  },
  {
    name: "read a thread",
    request: "Sum up issue 1 and its comments.",
    solve: (turn) => readToEnd(turn, ["list_comments", { issue: 1 }], ["get_issue", { issue: 1 }]),
    async check(api, read) {
      const posts = [await api("/issues/1"), ...(await api("/issues/1/comments"))];
      assertRead(
        read,
        posts.flatMap(({ body }) => body.split("\n\n")),
        47,
      );
    },
  },
  {
    name: "read a long file",
    request: `Read ${FILE}, and say which bays it never checks.`,
    solve: (turn) => readToEnd(turn, ["read_file", { path: FILE }]),
    check: async (api, read) => assertRead(read, (await api(`/raw/${FILE}`)).split("\n"), 360),
  },
  {
    name: "read a diff",
    request: "Review pull request 31.",
    solve: (turn) => readToEnd(turn, ["read_diff", { pull: 31 }]),
    check: async (api, read) => assertRead(read, (await api("/pulls/31.diff")).split("\n"), 220),
  },
  {
    name: "label",
    request: "Label issue 3 as urgent.",
    solve: (turn) => turn(["label_issue", { issue: 3, add: ["urgent"] }]),
    check: leaves(3, { labels: ["bug", "urgent"] }),
  },
  {
    name: "unlabel",
    request: "Issue 5 has its answer: take needs-info off it.",
    solve: (turn) => turn(["label_issue", { issue: 5, remove: ["needs-info"] }]),
    check: leaves(5, { labels: [] }),
  },
  {
    name: "assign",
    request: "Put stock-desk on issue 6 as well.",
    solve: (turn) => turn(["assign_issue", { issue: 6, login: "stock-desk" }]),
    check: leaves(6, { labels: ["bug"], assignees: ["dock-lead", "stock-desk"] }),
  },
  {
    name: "find and comment",
    request: "On the issue about the carrier import's wrong date, ask which time zone the terminal is in.",
    async solve(turn) {
      const [found] = await turn(["search_issues", { q: "wrong date" }]);
      await turn(["add_comment", { issue: numberOf(IMPORT_TITLE, found), body: QUESTION }]);
    },
    check: leaves(17, { labels: ["needs-info"], comments: [QUESTION] }),
  },
  {
    name: "close a duplicate",
    request: "Close issue 7 as a duplicate of issue 1: say so, and label it duplicate in place of feature.",
    solve: (turn) =>
      turn(
        ["add_comment", { issue: 7, body: DUPLICATE }],
        ["label_issue", { issue: 7, add: ["duplicate"], remove: ["feature"] }],
        ["close_issue", { issue: 7 }],
      ),
    check: leaves(7, { state: "closed", labels: ["duplicate"], comments: [DUPLICATE] }),
  },
];
