import MiniSearch from "minisearch";
import type { AnyTool } from "../../runtime/types.js";

const STOP_WORDS = new Set("a an and by for from i in is it me my of on or that the this to with".split(" "));

interface Indexed {
  tools: readonly AnyTool[];
  index: MiniSearch;
}

// Each run has its own list of the same tools, so the last index is kept with the list's first tool.
const indexes = new WeakMap<AnyTool, Indexed>();

/** The tools that match, best first. An exact name is the best match of all. */
export function rankTools(tools: readonly AnyTool[], query: string): AnyTool[] {
  const [first] = tools;
  if (!first) return [];
  let indexed = indexes.get(first);
  if (indexed?.tools.length !== tools.length || indexed.tools.some((tool, at) => tool !== tools[at])) {
    indexed = { tools, index: indexOf(tools) };
    indexes.set(first, indexed);
  }
  const named = tools.filter(({ name }) => name === query.trim());
  const found = indexed.index.search(query).flatMap(({ id }) => tools[id] ?? []);
  return [...new Set([...named, ...found])];
}

function indexOf(tools: readonly AnyTool[]): MiniSearch {
  const index = new MiniSearch({
    // A word counts once, whether the name has it, the description or both, so the plainest tool that fits wins.
    fields: ["purpose", "inputs"],
    tokenize: termsOf,
    searchOptions: {
      boost: { inputs: 0.1 },
      weights: { prefix: 0.05, fuzzy: 0.05 },
      prefix: (term) => term.length > 2,
      fuzzy: (term) => term.length > 4 && 0.2,
    },
  });
  index.addAll(
    tools.map(({ name, description, inputSchema }, id) => ({
      id,
      purpose: `${name} ${description}`,
      inputs: Object.keys(inputSchema.properties).join(" "),
    })),
  );
  return index;
}

function termsOf(text: string): string[] {
  const words = text.split(/[^\p{L}\p{M}\p{N}]+|(?<=\p{Ll})(?=\p{Lu}\p{Ll})/u).map((word) => word.toLowerCase());
  return [...new Set(words.filter((word) => word && !STOP_WORDS.has(word)).map(singular))];
}

const singular = (term: string) => term.replace(/(?<=..)ies$/, "y").replace(/(?<=ch|sh|ss|x)es$|(?<=..[^s])s$/, "");
