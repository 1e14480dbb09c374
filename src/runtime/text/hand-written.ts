// The text of a hand-written tool or a workflow. A step's result, returned or inside its data, keeps the step's text.

import { sha256 } from "#platform";
import type { Answer, TextRecipe, TextRecipes } from "../call.js";
import { DEFAULT_MAX_CHARS, type ToolDescriptor } from "../descriptor.js";
import { clip, oneLine } from "../escape.js";
import { asJson, getOwn } from "../json.js";
import type { ToolSuccess } from "../types.js";
import { createTextRenderer, LEAST_ROOM, type SuccessText } from "./success.js";
import { displayTable } from "./table.js";
import { windowOver } from "./window.js";

type Notices = (string | undefined)[];
type Mark = Pick<ToolSuccess, "text" | "durationMs">;

export const isSuccess = (value: unknown): value is ToolSuccess =>
  getOwn(value, "ok") === true &&
  typeof getOwn(value, "text") === "string" &&
  ["durationMs", "cached"].every((key) => getOwn(value, key) !== undefined);

/** What any copy of a result still has, whatever became of its data. */
const keyOf = ({ text, durationMs }: Mark) => `${durationMs} ${sha256(text)}`;

export const recipeOf = (result: Mark, recipes: TextRecipes | undefined) => recipes?.get(keyOf(result));

export function keepRecipe(recipes: TextRecipes, result: Mark, recipe: TextRecipe | undefined): void {
  const key = keyOf(result);
  // A worker's clock is coarse. Where two tools' results look alike, neither's rules may write the other's data.
  recipes.set(key, recipes.has(key) && recipes.get(key)?.tool !== recipe?.tool ? undefined : recipe);
}

/** What a tool's `text` hook throws is passed on. */
export function renderHandWritten(tool: ToolDescriptor, answer: Answer, input: unknown, notices: Notices): SuccessText {
  if (tool.text) return createTextRenderer(tool)(answer, input, notices);
  const { data, stepResult, recipes } = answer;
  const maxChars = tool.maxChars ?? DEFAULT_MAX_CHARS;
  if (stepResult) {
    const table = tool.display && displayTable(tool, asJson(data));
    const shown = stepText({ ...answer, ...stepResult }, recipes, [...notices, table?.notice], maxChars);
    return table ? { ...shown, display: table.block } : shown;
  }

  let isCut = false;
  const inWords = (part: unknown) => {
    if (!isSuccess(part)) return part;
    const shown = stepText(part, recipes, recipeOf(part, recipes)?.notices ?? [], maxChars);
    isCut ||= shown.truncated || part.truncated;
    return { ok: true, text: shown.text };
  };
  const shown = createTextRenderer(tool)({ ...answer, data: asJson(data, inWords) }, input, notices);
  return isCut ? { ...shown, truncated: true } : shown;
}

/** The tool as it writes for another, whose `maxChars` holds too. */
export function withinBudget(tool: ToolDescriptor, most = DEFAULT_MAX_CHARS): ToolDescriptor {
  return (tool.maxChars ?? DEFAULT_MAX_CHARS) <= most ? tool : { ...tool, maxChars: most };
}

/** The step's own rules write the data as it is now, since code may have changed it. */
function stepText(
  result: Answer & Mark,
  recipes: TextRecipes | undefined,
  notices: Notices,
  most: number,
): SuccessText {
  const recipe = recipeOf(result, recipes);
  if (!recipe) return textAsItCame(result.text, notices, most);
  const { tool, input, secrets, answer } = recipe;
  const { data, status, headers } = result;
  const now = { ...answer, data, status, headers, window: windowOver(data, answer.window) };
  const shown = renderHandWritten(withinBudget(tool, most), now, input, notices);
  return { ...shown, text: secrets?.mask(shown.text) ?? shown.text };
}

/** Of a result from elsewhere, or one that was given other words, only the text is known to be fit to show. */
function textAsItCame(text: string, notices: Notices, maxChars: number): SuccessText {
  const lines = notices.flatMap((notice) => (notice ? `\n[${oneLine(notice)}]` : []));
  const footer = clip(lines.join(""), maxChars - LEAST_ROOM);
  const body = clip(text, maxChars - footer.length);
  return { text: body + footer, truncated: body !== text, display: undefined, attachment: undefined };
}
