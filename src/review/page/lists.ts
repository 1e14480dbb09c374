// Lists and folds that stay quick however much they hold. Each has a key, under which its state is remembered.
import { type Content, el, nodes, number } from "./elements.js";
import { recall, remember } from "./view-state.js";

const PAGE_SIZE = 100;

export type Filters<Item> = Record<string, (item: Item) => boolean>;
type Draw<Item> = (item: Item) => HTMLElement;

export const wordsIn = (query: string) => query.toLowerCase().split(/\s+/).filter(Boolean);

/** Builds its content when it first opens, since a tree can be vast. */
export function fold(key: string, summary: HTMLElement, draw: () => Content, startsOpen: boolean) {
  const details = el("details", summary);
  const fill = () => details.open && details.children.length === 1 && details.append(...nodes(draw()));
  details.addEventListener("toggle", fill);
  // The click comes before the fold toggles.
  summary.addEventListener("click", () => remember(key, !details.open));
  details.open = recall(key, startsOpen);
  fill();
  return details;
}

/** Draws a long list a page at a time. */
export function paged<Item>(key: string, items: Item[], draw: Draw<Item>, firstPage = PAGE_SIZE) {
  let drawn = recall(key, firstPage);
  const list = el("div", items.slice(0, drawn).map(draw));
  if (items.length === 0) list.append(el("p.padded.soft", "None."));
  if (items.length <= drawn) return list;
  const label = () => `Show more (${number(items.length - drawn)} left)`;
  const more = el("button", label());
  const footer = el("p.padded.more", more);
  more.addEventListener("click", () => {
    const rows = items.slice(drawn, drawn + PAGE_SIZE).map(draw);
    footer.before(...rows);
    drawn += PAGE_SIZE;
    remember(key, drawn);
    if (drawn >= items.length) footer.remove();
    else more.textContent = label();
    // The keyboard goes on from the first new row.
    rows[0]?.setAttribute("tabindex", "-1");
    rows[0]?.focus();
  });
  list.append(footer);
  return list;
}

export function menuOf(label: string, choices: string[]) {
  const options = choices.map((text) => el("option", text));
  return Object.assign(el("select", options), { ariaLabel: label });
}

/** A search box, a menu, and a line for the count of results. */
export function searchControls(prompt: string, menuLabel: string, choices: string[]) {
  const input = Object.assign(el("input"), { type: "search", dir: "auto", placeholder: prompt, ariaLabel: prompt });
  return { input, menu: menuOf(menuLabel, choices), count: Object.assign(el("small"), { role: "status" }) };
}

/** Gives each control the value that it had, and remembers each new one. */
export function keepValues(controls: (HTMLInputElement | HTMLSelectElement)[], onInput: () => void) {
  for (const control of controls) {
    const key = control.id || (control.ariaLabel ?? "");
    control.value = recall(key, control.value);
    control.addEventListener("input", () => {
      remember(key, control.value);
      onInput();
    });
  }
}

/** A list with a search box, and a menu of `filters`. An item comes first if one of its texts is the very query. */
export function searchable<Item>(
  label: string,
  items: Item[],
  filters: Filters<Item>,
  textsOf: (item: Item) => (string | null | undefined)[],
  draw: Draw<Item>,
) {
  const { input, menu, count } = searchControls(`Search ${label}`, `Filter ${label}`, Object.keys(filters));
  const results = el("section.card");

  function update() {
    const [passes, words] = [filters[menu.value], wordsIn(input.value)];
    const found = items.filter((item) => {
      const text = textsOf(item).join(" ").toLowerCase();
      return passes?.(item) && words.every((word) => text.includes(word));
    });
    const exact = new Set(
      found.filter((item) => textsOf(item).some((text) => text && text.toLowerCase() === words.join(" "))),
    );
    found.sort((a, b) => Number(exact.has(b)) - Number(exact.has(a)));
    count.textContent = `${number(found.length)} of ${number(items.length)}`;
    results.replaceChildren(paged(`${label} shown`, found, draw));
  }

  keepValues([input, menu], () => {
    remember(`${label} shown`, PAGE_SIZE);
    update();
  });
  menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  update();
  return [el("div.line", input, menu, count), results];
}

/** One filter for each value that these items have under the key. */
export const filtersOn = <Item>(key: keyof Item, items: Item[]): Filters<Item> =>
  Object.fromEntries(items.map(({ [key]: value }) => [value, (item: Item) => item[key] === value]));
