// An error in XML as the JSON that it could have been. It is enough to find a message, and is no parser: attributes,
// namespaces and declared entities are passed over.
import { getOwn, type JsonObject, setOwn } from "../json.js";

const TOKEN = /<!\[CDATA\[(.*?)(?:\]\]>|$)|<!--.*?(?:-->|$)|<(\/?)(?:[\w.-]+:)?([\w.-]*)([^<>]*)>|([^<]+)/gs;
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
  children?: JsonObject;
}

/** An element is its children by name, or else its text. One that is repeated makes a list. */
export function xmlAsJson(xml: string): JsonObject {
  const open: Element[] = [{ name: "", text: "" }];
  for (const [, literal, closes, name, rest, text = ""] of xml.matchAll(TOKEN)) {
    const element = open.at(-1) as Element;
    const parent = open.at(-2);
    if (!name) element.text += literal ?? unescaped(text);
    else if (!closes && !rest?.endsWith("/")) open.push({ name, text: "" });
    else if (closes && parent) {
      parent.children ??= {};
      const [earlier, value] = [getOwn(parent.children, element.name), element.children ?? element.text];
      setOwn(parent.children, element.name, earlier === undefined ? value : [earlier, value].flat());
      open.pop();
    }
  }
  return open[0]?.children ?? {};
}
