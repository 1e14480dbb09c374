// The steps of a dotted path. The review page's script imports this, so it needs nothing of Node.
import { memoised } from "./memoised.js";

export interface PathToken {
  text: string;
  quoted: boolean;
}

export const tokenize = memoised((path): PathToken[] =>
  [...path.matchAll(/(?:^|\.)(?:"((?:[^"\\]|\\.)*)"(?=\.|$)|([^.]*))/gs)].map(([, quoted, plain]) =>
    quoted === undefined
      ? { text: plain ?? "", quoted: false }
      : { text: quoted.replace(/\\(.)/gs, "$1"), quoted: true },
  ),
);

export const joinTokens = (tokens: PathToken[]) => tokens.map(({ text }) => text).join(".");
