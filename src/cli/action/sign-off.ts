// Decides whether a reviewer has signed off the very widenings that a pull request has now.
import { sha256 } from "#platform";
import type { DiffResult } from "../../project/diff.js";
import { repositoryPath } from "../../whitelist/locate.js";
import type { PullRequest, PullRequestApi, Review } from "./github.js";

/**
 * What an approval must say. Undefined if nothing is wider. A review's own commit is not enough: GitHub can move it to
 * the head after a force-push, and a base that has moved can give the same commit other widenings.
 */
export function signOffLine(agents: DiffResult[], { head }: PullRequest): string | undefined {
  const widenings = agents.flatMap(({ whitelist, changes }) =>
    changes
      .filter(({ direction }) => direction === "wider")
      .map(({ tool, message }) => [repositoryPath(whitelist), tool, message]),
  );
  if (widenings.length === 0) return undefined;
  return `sign-off:${sha256(JSON.stringify([head.sha, widenings])).slice(0, 20)}`;
}

/** In lower case, since logins ignore it. */
export function parseReviewers(text: string): string[] {
  const names = text.toLowerCase().split(/[\s,]+/);
  return names.filter(Boolean).map((name) => name.replace(/^@/, ""));
}

/** Each person's last verdict, by login. A comment changes none, and a dismissal takes it back. */
function verdictsOf(reviews: Review[]): Map<string, Review> {
  const verdicts = new Map<string, Review>();
  for (const review of reviews) {
    const isVerdict = review.state !== "COMMENTED" && review.state !== "PENDING";
    // A workflow can approve as a bot.
    if (isVerdict && review.user?.type === "User") verdicts.set(review.user.login.toLowerCase(), review);
  }
  return verdicts;
}

/** The login of someone who has signed, and may. With no `reviewers`, anyone who can write to the repository may. */
export async function signerOf(api: PullRequestApi, pull: PullRequest, line: string, reviewers: string[]) {
  for (const [login, { state, commit_id, body }] of verdictsOf(await api.reviews())) {
    const hasSigned = state === "APPROVED" && commit_id === pull.head.sha && body?.includes(line);
    const isReviewer = reviewers.length === 0 || reviewers.includes(login);
    if (hasSigned && isReviewer && login !== pull.user.login.toLowerCase() && (await api.canWrite(login))) return login;
  }
  return undefined;
}
