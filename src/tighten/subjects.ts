// What a whitelist leaves open to be learnt: the inputs that can be steered, and the fields that could vouch for them.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { Reporter } from "../plan/reporter.js";
import { findScalar } from "../plan/settings/names.js";
import type { Plan, ValueSchema } from "../plan/types.js";
import type { ReviewPolicy } from "../review/findings/catalogue.js";
import { type FreeText, freeTextIn, isProse } from "../review/findings/free-text.js";
import { type Judged, type Surroundings, surroundingsOf } from "../review/findings/judged.js";
import { isGuarded, loosenessOf } from "../review/findings/steering.js";
import { reviewPlan } from "../review/review.js";
import { voucherText } from "../review/wording.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { getOwn, isObject } from "../runtime/json.js";
import { getOrInsert, groupBy } from "../runtime/maps.js";
import { EACH_KEY, formatPath } from "../runtime/paths.js";
import type { Whitelist } from "../whitelist/load.js";

export interface Steerable {
  rule: "from" | "linksFrom";
  path: FieldPath;
  /** The path as it is written. */
  name: string;
}

/** A place in a tool's data. Those below it are made as answers reach them, since a schema may have no end. */
interface Place {
  tool: string;
  path: FieldPath;
  leaves: ValueSchema[];
  below: Map<string, Place>;
  /** As `from` names it, or false if it should not. */
  source?: string | false;
}

const RULES = new Map<string, Steerable["rule"]>([
  ["steerable-input", "from"],
  ["steerable-link", "linksFrom"],
  // Whoever chooses a new password has the account.
  ["secret-input", "from"],
]);

export class Subjects {
  readonly around: Surroundings;
  /** Tools and workflows, by name. */
  readonly judged: Map<string, Judged>;
  /** By tool. A finding that is waived or switched off has been decided on, and is not among them. */
  readonly steerable = new Map<string, Steerable[]>();
  readonly #freeText: FreeText;
  readonly #roots = new Map<string, Place>();
  readonly #warnsOfMinor: boolean;

  constructor(plan: Plan, { data, placeOf }: Whitelist, policies: ReviewPolicy[]) {
    this.around = surroundingsOf(plan, policies);
    this.judged = new Map(this.around.all.map((judged) => [judged.plan.name, judged]));
    this.#freeText = freeTextIn(this.around);
    const severities = [data.review?.rules, ...policies.map(({ findings }) => findings)];
    this.#warnsOfMinor = severities.some((each) => ["error", "warning"].includes(each?.["loose-source"] ?? ""));

    const { findings } = reviewPlan(plan, { settings: data.review, policies, placeOf }, () => 0);
    for (const [tool, own] of groupBy(findings, (finding) => finding.tool ?? "")) {
      const inputs = new Map(this.judged.get(tool)?.inputs.map(({ path }) => [formatPath(path), path]));
      const found = new Map<string, Steerable>();
      for (const { rule: id, subject: name = "" } of own) {
        const [rule, path] = [RULES.get(id), inputs.get(name)];
        const canBeSteered = id !== "secret-input" || (path?.length === 1 && this.#isOpenWrite(tool, path));
        if (rule && path && canBeSteered) found.set(name, { rule, path, name });
      }
      if (found.size > 0) this.steerable.set(tool, [...found.values()]);
    }
  }

  #isOpenWrite(tool: string, path: FieldPath): boolean {
    const { reach } = this.judged.get(tool) as Judged;
    return Boolean(this.#freeText.carriers) && reach.effect !== "read" && !reach.internal && !isGuarded(reach, path);
  }

  /** Visits each text and number of an answer that stands in a field which `from` may name. */
  eachSourceIn(tool: string, data: unknown, visit: (value: string | number, source: string) => void): void {
    const schema = this.around.tools.get(tool)?.reach.data;
    if (!schema) return;
    const walk = (value: unknown, place: Place) => {
      if (typeof value === "string" || typeof value === "number") {
        place.source ??= this.#sourceAt(place);
        if (place.source) visit(value, place.source);
      } else if (Array.isArray(value)) for (const item of value) walk(item, place);
      else if (isObject(value)) {
        for (const key of Object.keys(value)) {
          const inner = place.below.get(key) ?? this.#below(place, key);
          if (inner.leaves.length > 0) walk(value[key], inner);
        }
      }
    };
    walk(
      data,
      getOrInsert(this.#roots, tool, () => this.#placeAt(tool, [], [schema])),
    );
  }

  #placeAt(tool: string, path: FieldPath, schemas: ValueSchema[]): Place {
    return { tool, path, leaves: this.around.read.leaves(schemas), below: new Map() };
  }

  /** What the spec does not describe has no schema, and so is no source. */
  #below({ tool, path, leaves, below }: Place, key: string): Place {
    const declared = leaves.flatMap(({ properties }) => (getOwn(properties, key) as ValueSchema | undefined) ?? []);
    const step = declared.length > 0 ? key : EACH_KEY;
    const schemas = () => (declared.length > 0 ? declared : leaves.flatMap(({ additional }) => additional ?? []));
    return getOrInsert(below, step, () => this.#placeAt(tool, [...path, step], schemas()));
  }

  #sourceAt({ tool, path, leaves }: Place): string | false {
    if (path.length === 0 || isProse(path) || leaves.some(({ type, enum: members }) => !type && !members)) return false;
    const looseness = loosenessOf({ tool, path }, this.around, this.#freeText);
    if (looseness && (this.#warnsOfMinor || !looseness.isMinor)) return false;
    const faults: Diagnostic[] = [];
    const { read, tools } = this.around;
    findScalar(
      formatPath(path),
      tools.get(tool)?.reach.data,
      "",
      read.shared,
      [],
      new Reporter(faults, () => undefined),
    );
    return faults.length === 0 && voucherText({ tool, path });
  }
}
