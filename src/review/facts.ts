// What a review can say of a tool. Each key of settings/ adds to these, and every format prints them.
// The page's script imports this file, so it needs nothing of Node.
import type { Effect } from "../runtime/descriptor.js";

/** The lists of short phrases, in the order that reports print them, each with its label on the page. */
export const FACT_LISTS = {
  credentials: "Credentials",
  /** What can refuse a call or its answer, and the code and the other tools that take part in it. */
  guards: "Guards",
  /** Bounds on time, size and rate. */
  limits: "Limits",
  /** How a request is sent, and how its answer is read and shaped. */
  handling: "Handling",
};

export type FactList = keyof typeof FACT_LISTS;

export interface ArgumentFacts {
  name: string;
  type: string;
  required: boolean;
  /** The places of the request that it fills directly, such as `query.q`. */
  sentAs: string[];
  /** Its own, its items', and those of the fields inside it, each of which starts with its path. */
  limits: string[];
  fields: string[];
}

export interface Facts extends Record<FactList, string[]> {
  api: string;
  effect: Effect;
  description: string;
  /** By its own `approval` key: `always`, `never`, or `unless …`. */
  approval: string;
  /** It also asks about a value that nothing vouches for. */
  asksIfUnvouched?: true;
  /** The model is neither shown it nor able to call it. */
  internal?: true;
  baseUrl?: string;
  cache?: string;
  /** What the model controls. */
  arguments: ArgumentFacts[];
  /** The places that no argument fills directly. `arguments` are those that reach one through a template or a copy. */
  bound: { target: string; source: string; arguments?: string[] }[];
  /** What must vouch for an input's value or, with `links`, for each link in it. */
  vouched: { input: string; links?: true; sources: { text: string; tool?: string }[] }[];
  /** The names in the API's `bind` that do not hold here. */
  unbound?: string[];
  /** In the API's names, inside `unwrap`. A field that `output` does not name is followed by how it is shown. */
  shown: string[];
  unwrap?: string;
  /** The operation that a merge calls first. */
  reads?: string;
  /** A path of `shown` → the model's name for its last key. */
  shownAs?: Record<string, string>;
  /** The OAuth scopes that the spec says the operation needs. */
  scopes?: string[];
  /** Templates of what the model is told after a call, by their keys in the whitelist. */
  texts: Record<string, string>;
}

/** What one key adds. Lists and `texts` grow, a phrase stands for a list of one, and `undefined` adds nothing. */
export type AddedFacts = Partial<Omit<Facts, FactList> & Record<FactList, string | string[]>>;

interface ToolKind {
  effect: Effect;
  operation?: { method: string; path: string } | undefined;
  steps?: { effect: Effect; operation: string }[] | undefined;
}

type Approvals = Pick<Facts, "approval" | "asksIfUnvouched"> & { approvedThrough?: string[] | undefined };

export const offered = <Tool extends Pick<Facts, "internal">>(tools: Tool[]) => tools.filter((tool) => !tool.internal);

/** A DELETE deletes, whatever effect the whitelist gives it, and so does whatever has one among its steps. */
export const reachesDelete = ({ operation, steps = [] }: ToolKind) =>
  operation?.method === "DELETE" || steps.some((step) => step.operation.startsWith("DELETE "));

export const isDestructive = (tool: ToolKind) => tool.effect === "destructive" || reachesDelete(tool);

export const changesData = (tool: ToolKind) => tool.effect !== "read" || isDestructive(tool);

export const isAlwaysApproved = (tool: Approvals) => tool.approval === "always" || tool.approvedThrough !== undefined;

/** Under `approval.unless` or `unvouched: ask`, some calls go ahead with nobody asked. */
export const changesDataUnapproved = (tool: ToolKind & Approvals) => changesData(tool) && !isAlwaysApproved(tool);

/** When someone is asked before a call, for any reason. It follows "approval is needed". */
export function whenApproved({ approval, asksIfUnvouched, approvedThrough }: Approvals): string {
  if (approval === "always") return approval;
  if (approvedThrough) return "always, through its callers";
  if (!asksIfUnvouched) return approval;
  const unvouched = "for a value that nothing vouches for";
  return approval === "never" ? `only ${unvouched}` : `${approval}, and ${unvouched}`;
}
