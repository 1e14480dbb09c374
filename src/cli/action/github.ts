// The few calls of GitHub's REST API that the action makes.
import { DiagnosticError } from "../../diagnostics/diagnostic.js";
import { reasonOf } from "../../diagnostics/failure.js";

export interface User {
  login: string;
  type: string;
}

export interface PullRequest {
  number: number;
  user: User;
  head: { sha: string };
  base: { ref: string };
}

export interface Review {
  /** Null once the account is deleted. */
  user: User | null;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED" | "PENDING";
  commit_id: string | null;
  body: string | null;
}

interface Comment {
  id: number;
  user: User | null;
  body?: string;
}

const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;

export class PullRequestApi {
  readonly #repositoryUrl: string;
  readonly #number: number;
  readonly #token: string;

  constructor(repositoryUrl: string, number: number, token: string) {
    this.#repositoryUrl = repositoryUrl;
    this.#number = number;
    this.#token = token;
  }

  pullRequest = () => this.#call<PullRequest>("GET", `pulls/${this.#number}`);

  /** Oldest first. */
  reviews = () => this.#list<Review>(`pulls/${this.#number}/reviews`);

  comments = () => this.#list<Comment>(`issues/${this.#number}/comments`);

  addComment = (body: string) => this.#call("POST", `issues/${this.#number}/comments`, { body });

  editComment = (id: number, body: string) => this.#call("PATCH", `issues/comments/${id}`, { body });

  /** The role `maintain` is given as `write`. */
  async canWrite(login: string): Promise<boolean> {
    const path = `collaborators/${encodeURIComponent(login)}/permission`;
    const { permission } = await this.#call<{ permission: string }>("GET", path);
    return permission === "admin" || permission === "write";
  }

  async #list<Item>(path: string): Promise<Item[]> {
    const all: Item[] = [];
    for (let page = 1; ; page++) {
      const items = await this.#call<Item[]>("GET", `${path}?per_page=${PAGE_SIZE}&page=${page}`);
      all.push(...items);
      if (items.length < PAGE_SIZE) return all;
    }
  }

  async #call<Answer>(method: string, path: string, json?: object): Promise<Answer> {
    try {
      const response = await fetch(`${this.#repositoryUrl}/${path}`, {
        method,
        headers: {
          accept: "application/vnd.github+json",
          authorization: `Bearer ${this.#token}`,
          "content-type": "application/json",
          "user-agent": "toolmint",
        },
        body: json && JSON.stringify(json),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return (await response.json()) as Answer;
    } catch (error) {
      throw new DiagnosticError(`GitHub did not answer ${method} ${path}: ${reasonOf(error)}.`);
    }
  }
}
