// Every rule of a review, with its severity unless the whitelist sets another.
import type { Place } from "../../diagnostics/diagnostic.js";
import type { ToolPlan } from "../../plan/types.js";

export const SEVERITIES = ["error", "warning", "note"] as const;
export type Severity = (typeof SEVERITIES)[number];

interface ReviewRule {
  severity: Severity;
  title: string;
  /** What it finds, and what to do about that in general. A finding has a message and a fix of its own. */
  description: string;
  help: string;
}

export const REVIEW_RULES = {
  "secret-output": {
    severity: "error",
    title: "The model sees a secret",
    description:
      "A field or header that the model is shown is named like a password, key or token, or the spec marks it as secret. What a model reads can end up in its answers and in logs.",
    help: "Take the field out of `output`. Under `all` or `.*`, name only the fields that the model needs.",
  },
  "personal-output": {
    severity: "warning",
    title: "The model sees personal data",
    description:
      "A field that the model is shown is named like personal data, such as a name, a phone number, coordinates or a date of birth, or has `format: email`.",
    help: "Take the field out of `output`, or waive the finding with the reason that the agent needs it.",
  },
  "secret-input": {
    severity: "warning",
    title: "The model supplies a secret",
    description:
      "The model sets an input that is named like a secret, so the secret has to pass through the conversation.",
    help: "Bind the input to `env` or `context`, or leave it out of `input`.",
  },
  "impersonation-input": {
    severity: "error",
    title: "The model chooses whom to act as",
    description:
      "The model sets an input such as `sudo` or `on_behalf_of`, which chooses the user whose rights a call has.",
    help: "Bind the input to `context`, or leave it out of `input`.",
  },
  "tenant-input": {
    severity: "warning",
    title: "The model chooses the tenant",
    description:
      "The model sets a tenant, or the id of an organisation or workspace, so it may reach another customer's data.",
    help: "Bind the input to `context`, allow only values that an earlier tool returned with `from`, or give a write a `target` that finds only the caller's own.",
  },
  "role-input": {
    severity: "warning",
    title: "The model grants a role",
    description: "A write lets the model set a role, a permission or an admin flag.",
    help: "Fix the input's `value`, narrow it to harmless ones with `enum`, or leave it out of `input`.",
  },
  "output-all": {
    severity: "warning",
    title: "A structured body is shown whole",
    description: "`output: all` shows every field of a structured response, and any that the API adds later.",
    help: "List the fields that the model needs under `output`.",
  },
  "output-subtree": {
    severity: "warning",
    title: "A subtree is shown whole",
    description: "An output path that ends in `.*` shows every field below it, and any that the API adds later.",
    help: "Replace the path with those of the fields that the model needs.",
  },
  "input-all-write": {
    severity: "warning",
    title: "A write takes every input",
    description: "`input: all` lets the model set a write's optional inputs as well as its required ones.",
    help: "List the inputs that the model needs under `input`.",
  },
  "unapproved-destructive": {
    severity: "error",
    title: "A destructive tool needs no approval",
    description: "A destructive tool, or any DELETE, never needs approval.",
    help: "Set `approval: true`, or exempt only harmless calls with `approval.unless`.",
  },
  "uncapped-exemption": {
    severity: "warning",
    title: "Many small amounts need no approval",
    description:
      "`approval.unless` bounds each value and not their sum, so a list of small amounts passes unasked. It is a note where that takes many calls.",
    help: "Give the condition a `total`, or the tool a `maxTotal`.",
  },
  "lowered-effect": {
    severity: "warning",
    title: "A write's method is marked as a read",
    description:
      "A POST, PUT, PATCH or DELETE has `effect: read`, so it is retried, may be cached, and hosts run it without asking. It is a note where the operation looks like a search.",
    help: "Remove `effect`. If the operation changes nothing, list it under a policy's `reads`, or waive the finding.",
  },
  "dangerous-operation": {
    severity: "warning",
    title: "A dangerous operation needs no approval",
    description:
      "By its path or id, the operation runs commands, relays requests, shows stored secrets or erases data, whatever its method says.",
    help: "Set `approval: true`, or take the tool out.",
  },
  "weaker-twin": {
    severity: "warning",
    title: "A second tool gets round a guard",
    description:
      "Two tools can make the same call, and one lacks a guard that the other has. The model may pick either.",
    help: "Give both tools the guard, or fix or hide inputs so that they cannot make the same call.",
  },
  "steerable-input": {
    severity: "warning",
    title: "Text that the agent reads can choose a target",
    description:
      "The agent reads free text, which an attacker may have written, and the model chooses a write's recipient, account or id, or any tool's URL, with no `from`, scoped `target`, enum or approval.",
    help: "Say with `from` what must vouch for the value, give the write a `target` that finds only the caller's records, narrow the value with `enum`, bind it, or set `approval: true`.",
  },
  "steerable-link": {
    severity: "warning",
    title: "Text that the agent reads can plant a link",
    description:
      "The agent reads free text, which an attacker may have written, and writes a message, comment or invitation for other people, with no `linksFrom` or approval. A link in it can phish them, or carry data off when a client fetches it.",
    help: "Say with `linksFrom` what must vouch for each link, or set `approval: true`.",
  },
  "loose-source": {
    severity: "warning",
    title: "A source vouches for too much",
    description:
      "`from` or `linksFrom` names free text, which vouches for whatever its writer put there, or a write's echo of what the model sent, which vouches for anything.",
    help: "Name a field that the API assigns, such as an id, or use `$user` or `context`.",
  },
  "unchecked-envelope": {
    severity: "warning",
    title: "A failure could read as a success",
    description:
      "The API's answers carry their own status field, and nothing judges it: it is no withheld flag, and neither `okWhen` nor `failWhen` reads it.",
    help: "Give the API an `okWhen` with the values that mean success.",
  },
  "unbounded-list": {
    severity: "warning",
    title: "A list has no bound",
    description:
      "A read lists rows, and neither a page size nor `paginate` bounds how many. A page size that can be 0 is no bound.",
    help: "Give the page size a `minimum` of 1, a `maximum` and a `default`, or fix its `value`. If there is none, require a filter.",
  },
  "deprecated-operation": {
    severity: "warning",
    title: "The operation is deprecated",
    description: "The spec marks the tool's operation as deprecated, so the API may drop it.",
    help: "Move the tool to the operation's successor. `toolmint list` finds operations.",
  },
  "literal-secret": {
    severity: "error",
    title: "The whitelist holds a secret",
    description: "The whitelist spells out a credential, which anyone who reads the repository can use.",
    help: "Read it from `env`, and replace the secret if it was ever committed.",
  },
  "plain-http": {
    severity: "error",
    title: "Credentials travel over plain HTTP",
    description: "Credentials go to a fixed `http:` URL that is not loopback, so anyone on the way can read them.",
    help: "Give an https `baseUrl` or `tokenUrl`.",
  },
  "missing-description": {
    severity: "warning",
    title: "A tool has no description",
    description: "Neither the whitelist nor the spec describes the tool, so the model has only its name to go by.",
    help: "Write a `description`: what the tool does, when to use it, and what it returns.",
  },
  "vague-description": {
    severity: "note",
    title: "A description says little",
    description: "The description is under three words, or is short and repeats the tool's name.",
    help: "Write a `description`: what the tool does, when to use it, and what it returns.",
  },
  "duplicate-description": {
    severity: "warning",
    title: "Tools share a description",
    description: "Two tools have one description, so the model cannot tell which to call.",
    help: "Say in each `description` how the tool differs from the other.",
  },
  "invisible-characters": {
    severity: "error",
    title: "The model reads characters that people cannot see",
    description:
      "Text that the model reads holds control, bidirectional or zero-width characters, which can carry instructions that a reviewer does not see.",
    help: "Write the text afresh in the whitelist, or mend the spec with an overlay.",
  },
  "too-many-tools": {
    severity: "warning",
    title: "There are too many tools",
    description: "There are more tools than `review.maxTools` allows.",
    help: "Split the whitelist by agent, or raise `review.maxTools`.",
  },
  "too-many-tokens": {
    severity: "warning",
    title: "The definitions cost too many tokens",
    description:
      "The tools' definitions, which are sent with every request, cost more tokens than `review.maxTokens` allows.",
    help: "Hide inputs, shorten descriptions, or raise `review.maxTokens`.",
  },
  "policy-breach": {
    severity: "error",
    title: "A tool breaks a policy",
    description: "A tool does what a rule of a `toolmint.policy.yaml` denies, or lacks a guard that the rule requires.",
    help: "Narrow the tool, or ask the policy's owners to change the rule. A whitelist cannot lower or waive this.",
  },
  "unknown-rule": {
    severity: "error",
    title: "A waiver or a severity names no rule",
    description: "A key of `waive` or `review.rules` is not the id of a rule, so it has no effect.",
    help: "Correct the id, or remove the key.",
  },
  "unused-waiver": {
    severity: "warning",
    title: "A waiver waives nothing",
    description: "A waiver matches no finding, and would hide a later one.",
    help: "Remove the waiver.",
  },
} as const satisfies Record<string, ReviewRule>;

export type ReviewRuleId = keyof typeof REVIEW_RULES;

export const defaultSeverity = (id: string): Severity | undefined =>
  Object.hasOwn(REVIEW_RULES, id) ? REVIEW_RULES[id as ReviewRuleId].severity : undefined;

export const DEFAULT_BUDGETS = { maxTools: 40, maxTokens: 20_000 };

/** What a policy file says to the review. */
export interface ReviewPolicy {
  /** Its path, as reports show it. */
  name: string;
  /** The mildest severity of each rule, which no whitelist can lower or waive. */
  findings: Record<string, Severity>;
  /** More names of fields. */
  personal: string[];
  secret: string[];
  /** Whether its `reads` lets this tool claim `effect: read`. */
  listsAsRead(tool: ToolPlan): boolean;
}

/** What a rule saw, before severities and waivers apply. */
export interface RawFinding {
  rule: ReviewRuleId;
  /** The field, argument or key. A waiver may name it. */
  subject?: string;
  /** There is little that the whitelist can do about it, so by default it is only a note. */
  minor?: boolean;
  message: string;
  fix: string;
  place: Place;
}

/** Its subject is the name of a policy's rule. Its place is in the whitelist, and its message has that in the policy. */
export type Breach = Omit<RawFinding, "rule"> & { tool: string; policy: string };
