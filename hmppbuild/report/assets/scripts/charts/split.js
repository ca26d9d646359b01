// One bar cut into shares, with a legend that gives each its sign, word and figure.

import { href } from "#core/address.js";
import { h } from "#core/dom.js";
import { percent } from "#core/figures.js";
import { sum } from "#core/lists.js";
import { sign, VERDICTS, word } from "#widgets/marks.js";

// Items are {kind, value, target}.
function splitBar(items, format) {
  const given = items.filter(({ value }) => value > 0);
  const total = sum(given, ({ value }) => value);
  const piece = ({ kind, value }) =>
    h(`span.${kind}`, {
      style: `flex-grow: ${(1000 * value) / total}`,
      title: `${word(kind)}: ${format(value)}`,
    });
  const entry = ({ kind, value, target }) =>
    h(
      "li",
      h(
        target ? "a" : "span",
        { href: target },
        sign(kind),
        h("strong", format(value)),
        " ",
        word(kind),
      ),
    );
  return [
    h(".split", { "aria-hidden": "true" }, given.map(piece)),
    h("ul.legend", given.map(entry)),
  ];
}

export function timeSplit(split) {
  const target = (kind) => VERDICTS.includes(kind) && href("loops", { verdict: kind });
  const items = [...VERDICTS, "outside_loops", "waiting"].map((kind) => ({
    kind,
    value: split[kind],
    target: target(kind),
  }));
  return splitBar(items, percent);
}
