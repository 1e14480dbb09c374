// An error in XML as the JSON that it could have been. It is enough to find a message, and is no parser:
// namespaces and declared entities are passed over.
import { getOwn, type JsonObject, setOwn } from "../json.js";

const TOKEN = /<!\[CDATA\[(.*?)(?:\]\]>|$)|<!--.*?(?:-->|$)|<(\/?)(?:[\w.-]+:)?([\w.-]*)((?![\w.-])[^<>]*)>|([^<]+)/gs;
const ENTITIES: JsonObject = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

function unescaped(text: string): string {
  return text.replace(/&(#?)(\w{1,7});/g, (whole, isNumber, name) => {
    const point = Number(`0${name}`);
    if (isNumber) return point <= 0x10ffff ? String.fromCodePoint(point) : whole;
    return String(getOwn(ENTITIES, name) ?? whole);
  });
}

interface Element {
  name: string;
  text: string;
  fields: JsonObject;
}

const ATTRIBUTE = /\s([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/g;

function opened(name: string, tag: string): Element {
  const attributes = [...tag.matchAll(ATTRIBUTE)].map(([, key, double, single]) => [
    key,
    unescaped(double ?? single ?? ""),
  ]);
  return { name, text: "", fields: Object.fromEntries(attributes) };
}

/** An element is its text, or else its children and attributes by name. One that is repeated makes a list. */
export function xmlAsJson(xml: string): JsonObject {
  const open = [opened("", "")];
  for (const [, literal, closes, name, rest = "", text = ""] of xml.matchAll(TOKEN)) {
    if (!name) (open.at(-1) as Element).text += literal ?? unescaped(text);
    else if (!closes) open.push(opened(name, rest));
    const [parent, element] = open.slice(-2);
    if (!name || !(closes || rest.endsWith("/")) || !parent || !element) continue;
    const [earlier, value] = [getOwn(parent.fields, element.name), element.text.trim() || element.fields];
    if (Array.isArray(earlier)) earlier.push(value);
    else setOwn(parent.fields, element.name, earlier === undefined ? value : [earlier, value]);
    open.pop();
  }
  return (open[0] as Element).fields;
}
