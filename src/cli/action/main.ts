// The step of action.yml: checks, reviews and compares every agent of a pull request, and holds widenings for a sign-off.
import fs from "node:fs";
import path from "node:path";
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { diagnosticOf } from "../../diagnostics/failure.js";
import { diffAll } from "../../project/fleet.js";
import { git } from "../../project/git.js";
import { diffReport } from "../../review/reports/index.js";
import { repositoryPath } from "../../whitelist/locate.js";
import * as check from "../commands/check.js";
import * as review from "../commands/review.js";
import { EXIT, print, printDiagnostics } from "../terminal.js";
import { type PullRequest, PullRequestApi } from "./github.js";
import { parseReviewers, signerOf, signOffLine } from "./sign-off.js";

const BASE = "HEAD^1";

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new DiagnosticError(`${name} is not set.`, { hint: "This runs as a step of a GitHub workflow." });
  return value;
}

function reviewersGiven(): string[] {
  const reviewers = parseReviewers(process.env.TOOLMINT_REVIEWERS ?? "");
  const team = reviewers.find((name) => name.includes("/"));
  if (!team) return reviewers;
  const hint = "Name its members, or make the team the code owner of the locks.";
  throw new DiagnosticError(`${team} is a team, whose members a workflow's token cannot list.`, { hint });
}

function pullRequestOfEvent(): PullRequest {
  const { pull_request } = JSON.parse(fs.readFileSync(variable("GITHUB_EVENT_PATH"), "utf8"));
  if (pull_request) return pull_request;
  const hint = "Run it on pull_request and pull_request_review.";
  throw new DiagnosticError("This run is not of a pull request.", { hint });
}

/** In any other checkout the first parent is not the base, and the diff would miss changes. */
async function checkIsMerge({ head }: PullRequest) {
  const merged = await git(process.cwd(), "rev-parse", "--verify", "--quiet", "HEAD^2").catch(() => "");
  if (merged.trim() === head.sha) return;
  const hint = "Give actions/checkout `fetch-depth: 2` and no `ref`, and resolve any conflict with the base.";
  throw new DiagnosticError("The checkout is not the pull request's merge commit with its parents.", { hint });
}

/** A re-run has the commits of its first attempt. */
function checkIsLatest(then: PullRequest, now: PullRequest) {
  if (then.head.sha === now.head.sha && then.base.ref === now.base.ref) return;
  throw new DiagnosticError("The pull request has changed since this run began.", { hint: "See its latest run." });
}

/** One comment is kept up to date. Its first line marks it. */
async function comment(api: PullRequestApi, body: string, hasNews: boolean) {
  const [marker = ""] = body.split("\n");
  try {
    const earlier = (await api.comments()).find((each) => each.user?.type === "Bot" && each.body?.startsWith(marker));
    if (earlier) await api.editComment(earlier.id, body);
    else if (hasNews) await api.addComment(body);
  } catch (error) {
    const hint = "A fork's token cannot comment. The report is in the job's summary.";
    printDiagnostics([{ ...diagnosticOf(error), severity: "warning", hint }]);
  }
}

function signOffText(line: string, signer: string | undefined, reviewers: string[]): string {
  if (signer) return `The widenings are signed off by \`${signer}\`.`;
  const who = reviewers.map((login) => `\`${login}\``).join(" or ") || "someone with write access";
  const how = `To give it, approve with \`${line}\` in the review's text, and re-run the failed job.`;
  return `The widenings need a sign-off from ${who}, other than the author. ${how} A later push undoes it.`;
}

/** Reports the diff, and tells whether it may be merged. */
async function passesDiff(api: PullRequestApi, pull: PullRequest, reviewers: string[]): Promise<boolean> {
  const { ok, agents, diagnostics } = await diffAll({ base: BASE });
  if (!ok) printDiagnostics(diagnostics);
  if (agents.length === 0) return false;
  const line = signOffLine(agents, pull);
  const signer = line && (await signerOf(api, pull, line, reviewers));
  const signOff = line ? signOffText(line, signer, reviewers) : "";

  const report = diffReport("markdown", agents, { pathOf: repositoryPath, color: false, fleet: true });
  const body = `${report}\n${signOff}\n`;
  fs.appendFileSync(variable("GITHUB_STEP_SUMMARY"), body);
  await comment(api, body, !ok || agents.some(({ changes }) => changes.length > 0));
  if (line) print(signer ? signOff : `::error::${signOff}`);
  return ok && (line === undefined || signer !== undefined);
}

async function passes(): Promise<boolean> {
  const reviewers = reviewersGiven();
  const pull = pullRequestOfEvent();
  const repositoryUrl = `${variable("GITHUB_API_URL")}/repos/${variable("GITHUB_REPOSITORY")}`;
  const api = new PullRequestApi(repositoryUrl, pull.number, variable("TOOLMINT_TOKEN"));
  await checkIsMerge(pull);
  checkIsLatest(pull, await api.pullRequest());

  const page = path.join(variable("RUNNER_TEMP"), "toolmint-review.html");
  const exits = [
    await check.run({ all: true }),
    await review.run({ all: true, failOn: "error", format: "github" }),
    await review.run({ all: true, failOn: "error", format: "html", base: BASE, output: page }),
  ];
  return (await passesDiff(api, pull, reviewers)) && exits.every((exit) => exit === EXIT.ok);
}

try {
  process.exitCode = (await passes()) ? EXIT.ok : EXIT.failed;
} catch (error) {
  printDiagnostics([diagnosticOf(error)]);
  process.exitCode = EXIT.failed;
}
