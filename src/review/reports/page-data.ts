// What the page carries: the review that every format prints, and the trees of fields that only the page draws.

import nodePath from "node:path";
import type { Plan, SpecField, ToolPlan } from "../../plan/types.js";
import { getOrInsert, groupBy } from "../../runtime/maps.js";
import { EACH_KEY, formatPath, shownPath, startsWith } from "../../runtime/paths.js";
import type { Sensitivity } from "../../runtime/sensitive.js";
import { argumentsFilling, limitsOf, modelSchemasAt, placementsOf, withoutLists } from "../arguments.js";
import { REVIEW_RULES, type ReviewPolicy } from "../findings/catalogue.js";
import { type Classifier, classifier } from "../findings/sensitivity.js";
import type { AgentData, FieldRow, PageData, PageHook, Revision, SourceFile } from "../page/types.js";
import { termView } from "../policy-rules.js";
import { bodyPath, wholePaths } from "../projection.js";
import { operationsOf } from "../review.js";
import { reachWithoutSecrets } from "../secrets.js";
import type { Position } from "../summary.js";
import { unnamedOutputs, WAYS } from "../unnamed-outputs.js";
import { type ValueReader, valueReader } from "../values.js";
import { originText } from "../wording.js";
import { searchData } from "./search-data.js";
import {
  type AgentReview,
  comparisonIn,
  fleetTotal,
  reviewSummary,
  scopesText,
  uncheckedReason,
  verdictOf,
} from "./views.js";

const LONGEST_NOTE = 200;

/** Tools share most of their fields, so each distinct one is stored once, and named by its index. */
class FieldTable {
  readonly rows: FieldRow[] = [];
  readonly #indexes = new Map<string, number>();

  /** `own` is what this tool makes of the field. The rows below it are already in the table. */
  add(field: SpecField, byName: Sensitivity | undefined, own: Partial<FieldRow>): number {
    const { name, type, state, description = "", more, format } = field;
    const byFormat = format?.endsWith("email") ? "personal" : undefined;
    const bySpec = field.sensitive ? "secret" : byFormat;
    const mark = (type === "boolean" ? undefined : byName) ?? bySpec;
    const note = description.length > LONGEST_NOTE ? `${description.slice(0, LONGEST_NOTE)}…` : description;
    const row: FieldRow = { name, type, format, state, mark, note: note || undefined, more, ...own };
    if (this.at(row.fields).some((below) => below.inPart || below.state !== row.state)) row.inPart = true;
    return getOrInsert(this.#indexes, JSON.stringify(row), () => this.rows.push(row) - 1);
  }

  at = (indexes: number[] = []) => indexes.flatMap((index) => this.rows[index] ?? []);
}

interface Drawing {
  read: ValueReader;
  table: FieldTable;
  classify: Classifier;
}

function inputRows(tool: ToolPlan, { read, table, classify }: Drawing) {
  const fields = tool.inputFields();
  const reach = reachWithoutSecrets(tool.reach);
  const placements = new Map(placementsOf(reach).map((each) => [formatPath(withoutLists(each.to)), each]));

  function add(field: SpecField, target: string[], own: Partial<FieldRow>): number {
    const placement = placements.get(formatPath(target));
    const schemas = field.state === "exposed" ? modelSchemasAt(reach, read, target) : [];
    const limits = limitsOf(read, schemas);
    const row = { ...own, limits: limits.length > 0 ? limits : undefined };
    if (placement && "arg" in placement) row.argument = placement.arg === field.name ? undefined : placement.arg;
    else if (placement && field.state === "bound") {
      row.source = originText(placement);
      if (argumentsFilling(reach, placement).length > 0) row.state = "built";
    }
    const inherited = row.state && { state: row.state };
    row.fields = field.fields?.map((below) => add(below, [...target, below.name], { ...inherited }));
    // An object counts as exposed if any field in it is used, even when the host sets them all.
    const hasSay = ({ state }: FieldRow) => state === "exposed" || state === "built";
    if (field.state === "exposed" && row.fields && schemas.length === 0 && !table.at(row.fields).some(hasSay)) {
      row.state = "bound";
    }
    return table.add(field, classify.named(reach.request.path, target.slice(1)), row);
  }

  // An object body is listed as its fields, one of which may itself be called `body`.
  const hasBodyField = placementsOf(reach).some(({ to }) => to[0] === "body" && to[1] === "body");
  const isOnlyBodyRow = fields.filter((field) => field.in === "body").length === 1;
  return fields.map((field) => {
    const isWholeBody = field.in === "body" && field.name === "body" && isOnlyBodyRow && !hasBodyField;
    return add(field, isWholeBody ? ["body"] : [field.in, field.name], { in: field.in });
  });
}

function outputRows({ reach, outputFields }: ToolPlan, { table, classify }: Drawing) {
  const wholes = wholePaths(reach.output);
  const unnamed = unnamedOutputs(reach).filter(({ isHeader }) => !isHeader);
  function add(field: SpecField, path: string[]): number {
    const way = field.state === "withheld" && unnamed.find((each) => startsWith(each.path, bodyPath(reach, path)))?.way;
    // The fields below it are not listed, and only a `*` would show them.
    const hidesMore = field.more && field.state === "shown" && !wholes.some((whole) => startsWith(path, whole));
    const below = field.fields?.map((each) => add(each, [...path, each.name]));
    const shownAs = reach.outputRules && shownPath(path, reach.outputRules).at(-1);
    const own: Partial<FieldRow> = {
      ...(way && { state: "shown", limits: [`only ${WAYS[way].words}`] }),
      ...(field.name === EACH_KEY && { name: "*", limits: ["the model sees every key"] }),
      fields: below,
      inPart: hidesMore || undefined,
      shownAs: shownAs === field.name ? undefined : shownAs,
    };
    return table.add(field, classify.named(reach.request.path, bodyPath(reach, path)), own);
  }
  return outputFields("all").map((field) => add(field, [field.name]));
}

/** One hook, or a workflow's function. */
export interface ToolCode extends Omit<PageHook, "files"> {
  tool: string;
  files: SourceFile[];
}

export interface ReviewedAgent {
  plan: Plan;
  review: AgentReview;
  /** Its path, as the page shows it. */
  whitelist: string;
  revision?: Revision | undefined;
  policies?: ReviewPolicy[] | undefined;
  code: ToolCode[];
}

function agentData(
  { plan, review, whitelist, revision, policies, code }: ReviewedAgent,
  table: FieldTable,
  indexOfSource: (source: SourceFile) => number,
): AgentData {
  const read = valueReader(plan.schemas);
  const drawing = { read, table, classify: classifier(read, policies) };
  const search = searchData(plan);
  const operations = plan.apis.map((api) => operationsOf(api, plan.tools));
  const fault = uncheckedReason(review);
  const comparison = fault ? undefined : comparisonIn(review);
  const plans = new Map(plan.tools.map((tool) => [tool.name, tool]));

  /** An absolute path would tell where the page was made. */
  function withLine<Placed extends { place: Position }>({ place: { file, line }, ...rest }: Placed) {
    const fromWhitelist = nodePath
      .relative(nodePath.dirname(review.whitelist ?? file), file)
      .replaceAll(nodePath.sep, "/");
    return {
      ...rest,
      line,
      ...(file !== review.whitelist && { file: nodePath.posix.join(whitelist, "..", fromWhitelist) }),
    };
  }
  const fieldsOf = (tool: ToolPlan | undefined) => ({
    inputs: tool ? inputRows(tool, drawing) : [],
    outputs: tool ? outputRows(tool, drawing) : [],
    reach: search.reachOf(tool),
  });
  const hooks = groupBy(code, ({ tool }) => tool);
  const hooksOf = (name: string): PageHook[] =>
    hooks.get(name)?.map(({ key, exportName, files }) => ({ key, exportName, files: files.map(indexOfSource) })) ?? [];
  return {
    whitelist,
    revision,
    summary: fault ?? reviewSummary(review),
    unchecked: fault ? true : undefined,
    off: review.off,
    apis: review.apis.map((api, index) => ({
      ...api,
      operations: operations[index] ?? [],
      scopesText: api.scopes && scopesText(api.scopes),
    })),
    tools: review.tools.map((summary) => ({
      ...withLine(summary),
      ...fieldsOf(plans.get(summary.name)),
      hooks: hooksOf(summary.name),
    })),
    schemas: search.schemas,
    policies: policies?.map(({ name }) => name) ?? [],
    policyRules: review.policyRules.map((rule) => ({ ...rule, terms: rule.terms.map(termView) })),
    tokens: review.tokens,
    findings: review.findings.map(withLine),
    waived: review.waived.map(withLine),
    diff: comparison && { verdict: verdictOf(comparison), changes: comparison.changes },
  };
}

export function pageData(reviewed: ReviewedAgent[]): PageData {
  const table = new FieldTable();
  const sources: SourceFile[] = [];
  const indexes = new Map<string, number>();
  const indexOfSource = (source: SourceFile) =>
    getOrInsert(indexes, JSON.stringify(source), () => sources.push(source) - 1);
  return {
    fleetSummary: reviewed.length === 1 ? undefined : fleetTotal(reviewed.map(({ review }) => review)),
    agents: reviewed.map((each) => agentData(each, table, indexOfSource)),
    rules: REVIEW_RULES,
    fields: table.rows,
    sources,
  };
}
