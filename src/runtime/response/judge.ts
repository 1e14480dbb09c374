// Whether a 2xx is a success: something that the API said, in the shape that its spec promised.
import {
  EACH_ITEM,
  type ExpectedResponse,
  type FieldCondition,
  type FieldPath,
  type OperationDescriptor,
} from "../descriptor.js";
import { getOwn, isObject } from "../json.js";
import { apiRows, formatPath, isAbout, rowsAt, setAt, valuesAt } from "../paths.js";
import { type Body, decodeByType, decodeJson, decodeText, isWebPage } from "./decode.js";
import { hasNamedValue, isNoMap, type Shape, shapeAt } from "./project.js";
import { holdsSomething, type Refusal, refusalByConditions, refusalByRecord, refusalByStatus } from "./refusals.js";

/** Why a response with a good status gives no answer. */
export class Unconfirmed extends Error {
  /** `doubtful`: it may be an error in disguise. `unread`: the API said yes, unreadably. */
  readonly verdict: "doubtful" | "unread";

  constructor(verdict: Unconfirmed["verdict"], fault: string) {
    super(`The API's response ${fault}.`);
    this.verdict = verdict;
  }
}

const ERROR_KEYS = ["error", "errors"];
const UNREADABLE = "could not be read in the expected format";
const NO_FIELDS = "has none of the fields that this tool shows";

/** Judges the responses of one tool. Its methods throw `Unconfirmed`. */
export class Judge {
  readonly #tool: OperationDescriptor;
  readonly #expected: ExpectedResponse;
  readonly #shape: Shape;
  /** In the API's names. */
  readonly #rows: FieldPath | undefined;

  constructor(tool: OperationDescriptor, shape: Shape) {
    this.#tool = tool;
    this.#expected = tool.response ?? {};
    this.#shape = shape;
    this.#rows = apiRows(tool);
  }

  /** A body is read as JSON, whatever its label, unless the tool keeps a whole one that may be something else. */
  decode(bytes: Uint8Array, contentType: string | undefined): Body {
    const { output, events } = this.#tool;
    const { format, type } = this.#expected;
    if (output === "all" && type === "string") return decodeText(bytes, contentType);
    return (output !== "all" || format === "json" ? decodeJson : decodeByType)(bytes, contentType, events);
  }

  /** Judges the body as a whole, and gives what it says against its status. `asJson` reads it so, whatever its label. */
  checkBody(status: number, contentType: string | undefined, body: Body, asJson: () => Body): Refusal | undefined {
    const { output, okWhen, failWhen } = this.#tool;
    const { format } = this.#expected;
    if (isWebPage(body, contentType) && (format ? format !== "other" : output !== "all")) {
      throw new Unconfirmed("doubtful", "is a web page, and not an answer");
    }
    if (body.kind === "text" && body.isStream && (format === "json" || output === "none"))
      throw new Unconfirmed("doubtful", "is a stream that was cut, or has a broken record");
    const isJudged = okWhen || failWhen;
    const refusal = (isJudged && this.#refusalByConditions(status, asJson())) || this.#refusalOf(body);
    if (refusal || isJudged || output !== "none" || body.kind !== "json") return refusal;
    if ((body.isStream ? (body.value as unknown[]) : [body.value]).some((value) => this.#isError(value)))
      throw new Unconfirmed("doubtful", "looks like an error");
    return undefined;
  }

  #refusalByConditions(status: number, body: Body): Refusal | undefined {
    const { okWhen = [] } = this.#tool;
    if (body.kind !== "json") {
      // Many specs describe no 200 at all, which must not excuse one from `okWhen`.
      const needsNoBody = status === 204 || (this.#isBodiless(status) && (status !== 200 || okWhen.length === 0));
      if (this.#expected.format === "other" || (body.kind === "empty" && needsNoBody)) return undefined;
      throw new Unconfirmed("doubtful", "does not confirm the call");
    }
    const refusal = refusalByConditions(this.#tool, body);
    const isMissing = ({ path }: FieldCondition) => valuesAt(body.value, path).length === 0;
    if (refusal || !okWhen.some(isMissing) || this.#expected.format === "other") return refusal;
    throw new Unconfirmed("doubtful", "does not confirm the call");
  }

  #refusalOf(body: Body): Refusal | undefined {
    if (body.kind !== "json") return undefined;
    const { effect, statusFields } = this.#tool;
    if (!body.isStream) return statusFields && refusalByStatus(statusFields, body.value);
    const isData = (record: unknown, holder: FieldPath) =>
      effect === "read" && this.#hasNamed(shapeAt(this.#shape, holder), holder.reduce(getOwn, record));
    return refusalByRecord(statusFields?.errors ?? [], body.value as unknown[], isData);
  }

  /** Whether it has an `error` that no success of this operation has, or a withheld one and nothing else. */
  #isError(value: unknown): boolean {
    const isUnknown = (key: string) => holdsSomething(getOwn(value, key)) && !this.#isWithheld(key);
    return ERROR_KEYS.some(isUnknown) || this.#isOnlyError(value);
  }

  #isOnlyError(value: unknown): boolean {
    const key = ERROR_KEYS.find((each) => holdsSomething(getOwn(value, each)) && this.#isWithheld(each));
    return (
      key !== undefined && Object.entries(value as object).every(([other, field]) => other === key || field == null)
    );
  }

  #isWithheld(key: string): boolean {
    const { withheld = [] } = this.#expected;
    return withheld.includes(key) || withheld.includes(key + EACH_ITEM);
  }

  #isBodiless(status: number): boolean {
    const { bodiless = [], redirects = [], format } = this.#expected;
    return (
      bodiless.includes(status) || redirects.includes(status) || (bodiless.includes(0) && (!format || status !== 200))
    );
  }

  /** What is to be projected: the unwrapped body, with the shape of the tool's type. `value` is the body's. */
  contentOf(status: number, body: Body, value: unknown): unknown {
    const { output, unwrap, okWhen } = this.#tool;
    const { type, format, nullable } = this.#expected;
    // Nothing of a redirect's own body is an answer.
    if (output === "none" || status >= 300) return null;
    if (body.kind === "empty") return this.#inPlaceOfNothing(status, status === 204);
    if (body.kind !== "json") {
      const isPromised =
        !format || format === "other" || type === "string" || (format === "any" && (body.kind === "binary" || !type));
      if (output === "all" && isPromised && !this.#tool.where && !(unwrap && format)) return value;
      throw new Unconfirmed("doubtful", UNREADABLE);
    }
    const content = unwrap ? unwrap.reduce(getOwn, value) : value;
    if (content === undefined && !okWhen) throw new Unconfirmed("doubtful", `has no ${formatPath(unwrap ?? [])}`);
    if (content == null) return nullable && type !== "list" ? null : this.#inPlaceOfNothing(0, true);
    return this.#checkContent(content);
  }

  /** `isNull`: the API said that there is nothing, and did not just fail to send it. */
  #inPlaceOfNothing(status: number, isNull: boolean): unknown {
    const { output, effect } = this.#tool;
    const { type, format, required = [] } = this.#expected;
    if ((format || output === "all") && status > 0 && this.#isBodiless(status)) return null;
    if (type === "list" && isNull) return [];
    if (type === "string" && status > 0) return "";
    if (!type && output === "all") return null;
    const rows = effect === "read" ? this.#rows : undefined;
    const isComplete = required.every((key) => key === rows?.[0]);
    if (rows && isNull && isComplete) return setAt({}, rows, []);
    if (!rows && required.length === 0 && (type ?? "object") === "object") return {};
    throw new Unconfirmed("unread", "is empty");
  }

  #checkContent(content: unknown): unknown {
    const { type } = this.#expected;
    if (typeof content !== "object") return this.#checkScalar(content);
    if (type === "string" || type === "scalar")
      throw new Unconfirmed("doubtful", "has fields, where a single value was expected");
    if (!Array.isArray(content))
      return type === "list" ? this.#asList(content as object) : this.#checkObject(content as object);
    if (type !== "object") return this.#checkRows(content, []);
    // PHP writes an empty object so.
    if (content.length === 0) return this.#checkObject({});
    throw new Unconfirmed("unread", "is a list, where its spec has one object");
  }

  #checkScalar(content: unknown): unknown {
    const { type } = this.#expected;
    // Text that was sent without its quotes may read as a number.
    if (type === "string") return String(content);
    if (this.#tool.output === "all" && type !== "list" && type !== "object") return content;
    throw new Unconfirmed("doubtful", "is a single value, where fields were expected");
  }

  /** For an object where the spec has a list. */
  #asList(content: object): unknown[] {
    // Some APIs leave the brackets off a list of one.
    if (this.#hasNamed(this.#shape, content)) return [content];
    // Lua writes an empty list so.
    if (Object.keys(content).length === 0 && !this.#expected.rowsRequire) return [];
    throw new Unconfirmed("doubtful", NO_FIELDS);
  }

  #checkObject(content: object): unknown {
    const { type, required = [] } = this.#expected;
    if (this.#tool.output === "all" && !type) return content;
    // To a map, it would look like one with no entries.
    if (!this.#hasNamed(this.#shape, content) || (this.#shape.entries && this.#isOnlyError(content))) {
      const keys = Object.keys(content);
      const isForeign = keys.length > 0 && !keys.some((key) => this.#declares(key));
      if (required.length > 0 || isForeign || isNoMap(this.#shape, content) || this.#isError(content))
        throw new Unconfirmed("doubtful", NO_FIELDS);
    }
    return this.#rows?.length ? this.#withCheckedRows(content, this.#rows) : content;
  }

  #declares(key: string): boolean {
    const { declared = [], open } = this.#expected;
    return open || declared.includes(key) || (this.#shape.fields?.some((field) => field.key === key) ?? false);
  }

  /** Under `output: all`, every declared field is named. */
  #hasNamed(shape: Shape, value: unknown): boolean {
    if (this.#tool.output !== "all") return hasNamedValue(shape, value);
    return !isObject(value) || Object.keys(value).some((key) => this.#declares(key));
  }

  #withCheckedRows(content: unknown, path: FieldPath): unknown {
    const list = path.reduce(getOwn, content);
    if (Array.isArray(list)) this.#checkRows(list, path);
    if (Array.isArray(list) || (list === undefined && rowsAt(content, path)?.length)) return content;
    if (list === null) return setAt(content, path, []);
    if (list !== undefined) {
      if (!isObject(list) || !hasNamedValue(shapeAt(this.#shape, path), list))
        throw new Unconfirmed("unread", "has rows that could not be read");
      return setAt(content, path, [list]);
    }

    // An API may leave an empty list out. Other records in its place, or a count of rows, say that it was not empty.
    if (!isAbout(this.#tool, this.#tool.rows ?? [])) return content;
    const hasOtherList = Object.entries(content as object).some(
      ([key, field]) => !this.#declares(key) && Array.isArray(field) && isObject(field[0]),
    );
    if (hasOtherList) throw new Unconfirmed("doubtful", `has another list in place of ${formatPath(path)}`);
    if (!this.#expected.required?.includes(path[0] as string) || rowsAt(content, path)) return content;
    const isShown = (key: string) => this.#shape.keepsAll || shapeAt(this.#shape, [key]) !== this.#shape;
    if (Object.entries(content as object).some(([key, field]) => field && isShown(key)))
      throw new Unconfirmed("unread", `has no ${formatPath(path)}`);
    return setAt(content, path, []);
  }

  #checkRows(rows: unknown[], path: FieldPath): unknown[] {
    const shape = shapeAt(this.#shape, path);
    const isJudged = this.#tool.output !== "all" || (path.length === 0 && this.#expected.rowsRequire);
    if (!isJudged || rows.length === 0 || rows.some((row) => this.#hasNamed(shape, row))) return rows;
    if (!this.#expected.rowsRequire && rows.some(isObject)) return rows;
    throw new Unconfirmed("unread", "has rows without the fields that this tool shows");
  }
}
