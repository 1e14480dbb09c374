// A whitelist with proposals in it. Each draft is read back, planned and compared before it is trusted.
import { isDeepStrictEqual } from "node:util";
import { rewrite } from "../authoring/rewrite.js";
import { hasErrors, orFault } from "../diagnostics/diagnostic.js";
import { loadProject, type Project } from "../project/load.js";
import { compareLocks } from "../review/diff/compare.js";
import type { Judged } from "../review/findings/judged.js";
import { type Lock, lockOf } from "../review/lock.js";
import { isObject, type JsonObject } from "../runtime/json.js";
import { getOrInsert, groupBy } from "../runtime/maps.js";
import type { SpecCache } from "../spec/load.js";
import { type KeyPath, parseYaml, removeAt, setAt, valueAt, type WhitelistDocument } from "../whitelist/document.js";
import { parseWhitelist } from "../whitelist/load.js";
import { applyProposal } from "./entries.js";
import { type Proposal, removesTool } from "./propose.js";
import type { Subjects } from "./subjects.js";

export interface Draft {
  text: string;
  project: Project;
}

const INHERITED = "Its entry is inherited from a file that other agents may share.";
const SHARED = "Its entry is shared through an anchor, or laid out in a way that leaves no safe place for it.";
const UNNAMEABLE = "The entry cannot name this input without changing what else it exposes.";

export class Drafter {
  readonly #original: Draft;
  readonly #document: WhitelistDocument;
  readonly #lock: Lock;
  readonly #subjects: Subjects;
  readonly #specs: SpecCache;
  /** By text, since three quarters of the runs often give the same draft as all of them. */
  readonly #drafts = new Map<string, Draft>();

  constructor(original: Draft, subjects: Subjects, specs: SpecCache) {
    const { whitelist, plan } = original.project;
    this.#original = original;
    this.#document = parseYaml(whitelist.file, original.text);
    this.#lock = lockOf(plan, whitelist.data);
    this.#subjects = subjects;
    this.#specs = specs;
  }

  /** Takes all the proposals that it can, and sets `left` on the others. */
  async draft(proposals: Proposal[]): Promise<Draft> {
    const open = proposals.filter(({ left }) => !left);
    for (const proposal of open) {
      if (removesTool(proposal)) continue;
      const entry = structuredClone(valueAt(this.#document.value, this.#pathOf(proposal.tool)));
      if (!isObject(entry)) proposal.left = INHERITED;
      else if (!this.#apply(entry, [proposal])) proposal.left = UNNAMEABLE;
    }

    let [draft, taken] = [this.#original, [] as Proposal[]];
    // Most often they all fit at once. Halving finds those that do not in few tries.
    const take = async (more: Proposal[]): Promise<void> => {
      const tried = await this.#try([...taken, ...more]);
      const half = more.length >> 1;
      if (typeof tried !== "string") [draft, taken] = [tried, [...taken, ...more]];
      else if (half === 0) (more[0] as Proposal).left = tried;
      else for (const part of [more.slice(0, half), more.slice(half)]) await take(part);
    };
    const fitting = open.filter(({ left }) => !left);
    // Tools that name each other can only go together.
    for (const part of [fitting.filter(removesTool), fitting.filter((each) => !removesTool(each))]) {
      if (part.length > 0) await take(part);
    }
    // An alias that has had an edit of its own no longer shares its anchor's entry.
    for (const proposal of taken.length > 0 ? fitting.filter(({ left }) => left === SHARED) : []) {
      delete proposal.left;
      await take([proposal]);
    }
    return draft;
  }

  #judged(tool: string): Judged {
    return this.#subjects.judged.get(tool) as Judged;
  }

  #pathOf(tool: string): KeyPath {
    const { run, api } = this.#judged(tool).reach;
    return run ? ["workflows", tool] : ["apis", api, "tools", tool];
  }

  #apply(entry: JsonObject, proposals: Proposal[]): boolean {
    return proposals.every((each) => applyProposal(entry, each, this.#judged(each.tool), this.#subjects.around.read));
  }

  /** The draft, or why there can be none. */
  async #try(proposals: Proposal[]): Promise<Draft | string> {
    const { whitelist } = this.#original.project;
    const expected = structuredClone(whitelist.data);
    const changes = [];
    for (const [tool, own] of groupBy(proposals, (proposal) => proposal.tool)) {
      const at = this.#pathOf(tool);
      const [value, planned] = [this.#document.value, expected].map((root) => structuredClone(valueAt(root, at)));
      if (own.some(removesTool)) removeAt(expected, at);
      else if (this.#apply(value as JsonObject, own) && this.#apply(planned as JsonObject, own))
        setAt(expected, at, planned);
      else return UNNAMEABLE;
      changes.push({ at, value: own.some(removesTool) ? undefined : value });
    }

    const text = rewrite(this.#document, this.#original.text, changes);
    const edited = orFault(() => parseWhitelist(whitelist.file, text));
    if (edited instanceof Error || hasErrors(edited.diagnostics) || !isDeepStrictEqual(edited.data, expected)) {
      return SHARED;
    }
    const known = this.#drafts.get(text);
    if (known) return known;
    const project = await loadProject(edited, this.#specs);
    const error = project.diagnostics.find(({ severity }) => severity === "error");
    if (error) return `The whitelist would then have an error: ${error.message}`;
    const wider = compareLocks(this.#lock, lockOf(project.plan, edited.data)).find(
      ({ direction }) => direction === "wider",
    );
    return wider
      ? `It would widen the tool: ${wider.message}`
      : getOrInsert(this.#drafts, text, () => ({ text, project }));
  }
}
