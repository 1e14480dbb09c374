import path from "node:path";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Plan } from "../plan/types.js";
import type { Comparison } from "../review/reports/views.js";
import type { Review } from "../review/review.js";
import { locateWhitelist, repositoryPath, repositoryRoot } from "../whitelist/locate.js";
import { type Compared, compareWithBase } from "./diff.js";
import { revisionsOf } from "./git.js";
import { loadEach, type Project } from "./load.js";
import type { ProjectOptions } from "./prepare.js";

export interface ReviewOptions extends ProjectOptions {
  /** A lock file or a git ref, to add what has changed since. */
  base?: string | undefined;
  /** Also makes the page for reviewers. */
  html?: boolean | undefined;
}

export interface ReviewResult extends Review, Partial<Comparison> {
  /** The whitelist is valid, and no finding is an error. */
  ok: boolean;
  diagnostics: Diagnostic[];
  whitelist: string;
  /** The base had this whitelist, and it has since been deleted. */
  removed?: true | undefined;
  html?: string;
}

const NO_REVIEW: Review = { apis: [], tools: [], tokens: 0, findings: [], waived: [], off: [], policyRules: [] };
const NO_PLAN: Plan = { apis: [], tools: [], workflows: [], schemas: {} };

async function reviewProject(project: Project): Promise<Review> {
  const { reviewPlan } = await import("../review/review.js");
  const { loadTokenCounter } = await import("../review/tokens.js");
  const { breachesOf } = await import("../policy/breaches.js");
  const { ruleReviews } = await import("../policy/matches.js");
  const { whitelist, plan, policies } = project;
  const config = { settings: whitelist.data.review, placeOf: whitelist.placeOf, policies };
  const breaches = breachesOf(plan, policies);
  const policyRules = ruleReviews(plan, policies, breaches);
  return reviewPlan(plan, { ...config, breaches, policyRules }, await loadTokenCounter());
}

async function pageOf(agents: Compared[], reviews: ReviewResult[]): Promise<string> {
  const { reviewPage } = await import("../review/reports/page.js");
  const { codeOf } = await import("./code-sources.js");
  const code = await Promise.all(agents.map(({ project }) => (project ? codeOf(project.whitelist) : [])));
  const revisions = await revisionsOf(agents.map(({ whitelist }) => whitelist));
  // Outside a repository, a path would tell where the page was made.
  const nameOf = (file: string) =>
    agents.length === 1 && !repositoryRoot(path.dirname(file)) ? path.basename(file) : repositoryPath(file);
  return reviewPage(
    reviews.map((review, index) => {
      const project = agents[index]?.project;
      return {
        plan: project?.plan ?? NO_PLAN,
        review,
        policies: project?.policies,
        code: code[index] ?? [],
        whitelist: nameOf(review.whitelist),
        revision: revisions[index],
      };
    }),
  );
}

/** `root` is given when these are all the whitelists of that folder. There is no page if none could be read. */
export async function reviewEach(files: string[], { base, html, onProgress }: ReviewOptions, root?: string) {
  const loaded = await loadEach(files, onProgress);
  const agents: Compared[] = base === undefined ? loaded : await compareWithBase(loaded, base, root);
  const reviews: ReviewResult[] = [];
  for (const { whitelist, diagnostics, project, comparison, removed } of agents) {
    if (project) onProgress?.(`Reviewing ${project.plan.tools.length} tools`);
    const found = project ? await reviewProject(project) : NO_REVIEW;
    const ok = Boolean(project ?? removed) && !found.findings.some(({ severity }) => severity === "error");
    reviews.push({ ok, ...found, ...comparison, whitelist, diagnostics, ...(removed && { removed }) });
  }
  const hasPage = html && agents.some(({ project, removed }) => project ?? removed);
  return { reviews, page: hasPage ? { html: await pageOf(agents, reviews) } : undefined };
}

/** Every tool's reach, and findings. Writes nothing. */
export async function review(options: ReviewOptions = {}): Promise<ReviewResult> {
  const { reviews, page } = await reviewEach([locateWhitelist(options.config)], options);
  return { ...(reviews[0] as ReviewResult), ...page };
}
