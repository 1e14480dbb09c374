// The made-up repository that the triage tasks work on.
import { USER } from "./gitea-server.js";

const TEAM = ["dock-lead", "night-shift", "stock-desk"];
const LABELS = ["bug", "feature", "needs-info", "confirmed", "duplicate", "urgent"];
const PARTS = ["pallet scanner", "label printer", "dock schedule", "stock report", "returns form", "carrier import"];
const FAULTS = ["is slow", "loses its settings", "shows the wrong date", "needs an export", "fails after an update"];
export const FILE = "docs/operations.md";

const pick = (list, number) => list[number % list.length];
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at + 1));
const procedure = (verb, count) =>
  lines(
    count,
    (step) => `Step ${step}: ${verb} the ${pick(PARTS, step)} in bay ${(step * 7) % 40}, and sign the sheet.\n`,
  );

/** Gitea's API, for seeding and for reading its own state. */
function apiOf({ url, token }, base = "") {
  return async (path, body, method = body ? "POST" : "GET") => {
    const headers = { authorization: `token ${token}`, "content-type": "application/json" };
    const response = await fetch(url + base + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  };
}

export async function createTeam(gitea) {
  for (const username of TEAM) {
    await apiOf(gitea)("/admin/users", { username, email: `${username}@example.com`, password: crypto.randomUUID() });
  }
}

/** Issues 1 to 30, 45 comments on the first, a file of 23 KB, and pull request 31. Gives its API. */
export async function createRepository(gitea, repo) {
  await apiOf(gitea)("/user/repos", { name: repo, auto_init: true, default_branch: "main" });
  const api = apiOf(gitea, `/repos/${USER}/${repo}`);
  for (const login of TEAM) await api(`/collaborators/${login}`, { permission: "write" }, "PUT");
  const ids = [];
  for (const name of LABELS) ids.push((await api("/labels", { name, color: "#336699" })).id);

  for (const number of lines(30, Number)) {
    const title = `The ${pick(PARTS, number)} ${pick(FAULTS, number)}`;
    await api("/issues", {
      title,
      body: `${title}. It began on the late shift, in bay ${number}.\n\nRestarting helps for about an hour.`,
      labels: [pick(ids.slice(0, 3), number)],
      assignees: number % 2 ? [] : [pick(TEAM, number / 2)],
      closed: number % 10 === 0,
    });
  }
  for (const note of lines(45, Number)) {
    const body = `Report ${note}: it happened again in bay ${(note * 3) % 40}, while the ${pick(PARTS, note)} was in use. We restarted it, checked the cable, and finished the count by hand. The next shift has been told, and will watch for it.`;
    await api("/issues/1/comments", { body });
  }
  await api(`/contents/${FILE}`, { content: btoa(procedure("check", 360).join("")) });
  await api("/contents/docs/closing.md", { content: btoa(procedure("lock", 220).join("")), new_branch: "closing" });
  await api("/pulls", { title: "Describe closing time", head: "closing", base: "main" });
  return api;
}
