import { describe, expect, test } from "vitest";
import { parseReviewers, signerOf, signOffLine } from "../../src/cli/action/sign-off.ts";
import { pullRequest } from "./runner.js";

const WIDER = { a: { output: ["id", "name"] } };
const lineIn = ({ summary }) => /sign-off:\w+/.exec(summary)[0];
const review = (login, commit_id, body, more) => ({
  user: { login, type: "User" },
  state: "APPROVED",
  commit_id,
  body,
  ...more,
});

test("a widening fails until it is signed off, and a later push undoes that", async () => {
  const { state, push, job } = await pullRequest();
  await push("change", WIDER);
  const first = await job();
  expect(first).toMatchObject({ code: 1, hasPage: true, summary: expect.stringContaining("Shows `name`") });
  expect(state.comments.map(({ body }) => body)).toEqual([first.summary]);

  const signed = state.pull;
  const chatter = Array(100).fill(review("passer-by", signed.head.sha, "", { state: "COMMENTED" }));
  state.reviews = [...chatter, review("Security-Lead", signed.head.sha, `Fine.\r\n${lineIn(first)}`)];
  expect(await job()).toMatchObject({ code: 0, summary: expect.stringContaining("signed off by `security-lead`") });

  await push("change", { a: { ...WIDER.a, maxCalls: 3 } });
  // GitHub can point a review at a head that its author never saw.
  state.reviews.at(-1).commit_id = state.pull.head.sha;
  const later = await job();
  expect([later.code, state.comments.map(({ body }) => body)]).toEqual([1, [later.summary]]);
  expect(await job({ pull: signed })).toMatchObject({ code: 1, stderr: expect.stringContaining("has changed since") });
});

test("a fork's narrowing passes with no sign-off, whatever the base has gained, and a stale lock fails", async () => {
  const { state, push, job } = await pullRequest();
  state.isFork = true;
  await push("change", { a: { output: "none" } });
  await push("main", { b: WIDER.a });
  expect(await job()).toMatchObject({
    code: 0,
    summary: expect.stringContaining("No longer shows `id`"),
    stderr: expect.stringContaining("cannot comment"),
  });
  await push("change", { a: { output: "none", maxCalls: 3 } }, { generates: false });
  expect(await job()).toMatchObject({ code: 1, stderr: expect.stringContaining("toolmint.lock.json is out of date") });
});

test("it fails where it cannot tell", async () => {
  const { state, push, job } = await pullRequest();
  await push("change", WIDER);
  await push("change", { a: { ...WIDER.a, maxCalls: 3 } });
  const failure = (words) => ({ code: 1, stderr: expect.stringContaining(words) });
  // The last commit alone is a narrowing.
  expect(await job({ ref: "change" })).toMatchObject(failure("not the pull request's merge commit"));
  expect(await job({ depth: 1 })).toMatchObject(failure("fetch-depth: 2"));
  expect(await job({ pull: { ...state.pull, base: { ref: "old" } } })).toMatchObject(failure("has changed since"));
  expect(await job({ inputs: { reviewers: "@depot/security $(touch injected)" } })).toMatchObject(failure("is a team"));
  state.failing = "GET /pulls/7/reviews";
  expect(await job()).toMatchObject(failure("HTTP 500"));
});

describe("a sign-off", () => {
  const pull = { user: { login: "Author" }, head: { sha: "new" } };
  const signed = (more, login = "lead") => review(login, "new", "the line", more);

  test.for([
    ["stands after a comment", [signed(), signed({ state: "COMMENTED", body: "" })], "lead"],
    ["stands beside a deleted account's review", [signed({ user: null }), signed()], "lead"],
    ["may be any writer's, if no reviewers are named", [signed({}, "other")], "other", ""],
    ["is not the author's", [signed({}, "author")]],
    ["is not an unnamed writer's", [signed({}, "other")]],
    ["is not a reader's", [signed({}, "reader")]],
    ["is not a bot's", [signed({ user: { login: "lead", type: "Bot" } })]],
    ["is not a comment", [signed({ state: "COMMENTED" })]],
    ["is not a bare approval", [signed({ body: "" })]],
    ["is not of another commit", [signed({ commit_id: "old" })]],
    ["ends with a dismissal", [signed(), signed({ state: "DISMISSED" })]],
    ["ends with a request for changes", [signed(), signed({ state: "CHANGES_REQUESTED" })]],
  ])("%s", async ([, reviews, signer, reviewers = "@Lead, author\nreader"]) => {
    const api = { reviews: async () => reviews, canWrite: async (login) => login !== "reader" };
    expect(await signerOf(api, pull, "the line", parseReviewers(reviewers))).toBe(signer);
  });

  test("covers only the widenings that it was given for, should the base move", () => {
    const lineFor = (...messages) => {
      const changes = messages.map((message) => ({ tool: "t", direction: "wider", message }));
      return signOffLine([{ whitelist: "toolmint.yaml", changes }], pull);
    };
    expect(new Set([lineFor("Shows a."), lineFor("Shows a."), lineFor("Shows a.", "Shows b.")]).size).toBe(2);
  });
});
