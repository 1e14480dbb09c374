// What the loopback API answers, and the arguments that ask for it.

export const ISSUE = { owner: "acme", repo: "depot", issue_number: 1 };
export const LARGE_PAGE = 48;

const VERBS = ["Fix", "Document", "Speed up", "Remove", "Test", "Retry", "Log"];
const SUBJECTS = [
  "the pallet scanner",
  "stock counts after a transfer",
  "label printing",
  "the dock schedule",
  "returns",
];
const LOGINS = ["dock-lead", "night-shift", "stock-bot", "buyer", "carrier-desk", "auditor"];
const pick = (list, number) => list[number % list.length];
const timeOf = (number) => new Date(Date.UTC(2026, 0, 1) + number * 98_765_000).toISOString().replace(".000", "");

/** The spec's example issue, varied in every projected field so that no layout gains from repeats. */
export function issue(example, number) {
  return {
    ...example,
    id: 2_100_000_000 + number * 7_919_311,
    number,
    state: number % 3 ? "open" : "closed",
    title: `${pick(VERBS, number)} ${pick(SUBJECTS, number)}`,
    user: { ...example.user, login: pick(LOGINS, number) },
    comments: (number * 7) % 23,
    created_at: timeOf(number),
    updated_at: timeOf(number * 2 + 1),
  };
}

/** A row of about 100 bytes, so that 100,000 make 10 MB. */
export const stockRow = (id) => ({
  id,
  name: `Pallet ${id} of ${pick(SUBJECTS, id)}`,
  bay: `B${id % 97}`,
  count: id % 1000,
  checked: timeOf(id % 500),
});

/** A record of the synthetic specs. */
export const shelf = (id) => ({ id, name: `Shelf ${id}`, state: "free", slots: id % 9, tags: ["dry"] });
