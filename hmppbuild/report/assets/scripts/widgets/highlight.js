// Source text as lines of coloured tokens. Prism only cuts the text up; it makes no markup here.

import { h } from "#core/dom.js";

// In characters. A larger file is generated tables, and is shown plain.
const LONGEST_HIGHLIGHTED = 500_000;
const TOKEN_CLASSES = {
  comment: "c",
  keyword: "k",
  boolean: "n",
  number: "n",
  "quoted-number": "n",
  string: "s",
  char: "s",
  "raw-string": "s",
  macro: "p",
  function: "f",
  "class-name": "t",
};

function grammarOf(file) {
  const { c, cpp, fortran } = Prism.languages;
  const directive = (pattern) => ({ pattern, greedy: true, alias: "macro" });
  if (/\.(f|for|ftn|f77|fpp)$/i.test(file)) {
    return {
      sentinel: directive(/^(?:#|[c*!]\$).*/im),
      column: { pattern: /^[c*!].*/im, alias: "comment" },
      ...fortran,
    };
  }
  if (/\.f(90|95|03|08|18)$/i.test(file))
    return { sentinel: directive(/^[ \t]*(?:#|!\$).*/m), ...fortran };
  return /\.(cc|cpp|cxx|hh|hpp|cu|cuh|hip)$/i.test(file) ? cpp : c;
}

// For each line, its pieces as [text, class].
export function tokenLines(text, file) {
  const lines = [[]];
  const add = (token, outer) => {
    if (Array.isArray(token)) {
      for (const inner of token) add(inner, outer);
      return;
    }
    if (typeof token !== "string") {
      return add(token.content, outer || TOKEN_CLASSES[token.type] || TOKEN_CLASSES[token.alias]);
    }
    token.split("\n").forEach((piece, at) => {
      if (at) lines.push([]);
      if (piece) lines.at(-1).push([piece, outer]);
    });
  };
  add(text.length > LONGEST_HIGHLIGHTED ? text : Prism.tokenize(text, grammarOf(file)));
  return lines;
}

export const coloured = (pieces) =>
  pieces.map(([text, kind]) => (kind ? h(`span.${kind}`, text) : text));

export function codeBlock(text, file) {
  const lines = tokenLines(text.replace(/^\n+|\n+$/g, ""), file);
  return h(
    "pre.code",
    { tabindex: 0 },
    lines.map((pieces, at) => [at > 0 && "\n", coloured(pieces)]),
  );
}
