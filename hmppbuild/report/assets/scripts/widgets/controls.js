// Filters and switches. Each reads and writes one parameter of the address, and has an id so that
// it keeps the focus when the view is drawn again.

import { address, amended, go, href, listed, noteInAddress } from "#core/address.js";
import { h } from "#core/dom.js";
import { whole } from "#core/figures.js";
import { grouped } from "#core/lists.js";
import { route, views } from "#core/router.js";
import { icon } from "#widgets/icons.js";
import { aside, sign, word } from "#widgets/marks.js";

const TYPING_PAUSE_MS = 120;

// A control's `cleared` names the parameters that lose their meaning when its own changes.
const without = (cleared) => Object.fromEntries(cleared.map((parameter) => [parameter, null]));

export const toolbar = (...controls) => h(".toolbar", controls);

// One of `choices`, which are [value, label]. The first is the default.
export function switcher(label, parameter, choices, cleared = []) {
  const current = chosenValue(parameter, choices);
  const link = ([value, text], at) =>
    h(
      "a",
      {
        id: `${parameter}-${value}`,
        href: amended({ ...without(cleared), [parameter]: at ? value : null }),
        "aria-current": value === current && "true",
      },
      text,
    );
  return h(".switcher", { role: "group", "aria-label": label }, choices.map(link));
}

export function chosenValue(parameter, choices) {
  const given = address().params[parameter];
  return choices.some(([value]) => value === given) ? given : choices[0][0];
}

export function picker(
  label,
  parameter,
  choices,
  { current = chosenValue(parameter, choices), cleared = [] } = {},
) {
  const change = (event) => go(amended({ ...without(cleared), [parameter]: event.target.value }));
  const option = ([value, text]) => h("option", { value, selected: value === current }, text);
  const id = `pick-${parameter}`;
  return h(
    "span.picker",
    h("label", { for: id }, label),
    h("select", { id, change }, choices.map(option)),
  );
}

// Adds `value` to the parameter's list, or takes it out.
export function chip(parameter, value, ...label) {
  const values = () => listed(address().params[parameter]);
  const click = () => {
    const others = values().filter((other) => other !== value);
    go(
      amended({ [parameter]: (values().includes(value) ? others : [...others, value]).join(",") }),
    );
  };
  const pressed = String(values().includes(value));
  return h(
    "button.chip",
    { id: `${parameter}-${value}`, type: "button", "aria-pressed": pressed, click },
    label,
  );
}

// A chip for each kind, with the number of `rows` whose field named `parameter` is of that kind.
export function kindChips(label, parameter, kinds, rows) {
  const groups = grouped(rows, (row) => row[parameter]);
  const one = (kind) =>
    chip(parameter, kind, sign(kind), word(kind), " ", aside(whole(groups.get(kind)?.length ?? 0)));
  return h(".chips", { role: "group", "aria-label": label }, kinds.map(one));
}

// The rows whose field is among the parameter's values. With none chosen, all are.
export function filteredBy(parameter, rows) {
  const wanted = listed(address().params[parameter]);
  return wanted.length ? rows.filter((row) => wanted.includes(row[parameter])) : rows;
}

export function textFilter(label) {
  let timer;
  const input = ({ target }) => {
    const { view } = address();
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (address().view !== view) return;
      noteInAddress(amended({ q: target.value }));
      route();
    }, TYPING_PAUSE_MS);
  };
  const value = address().params.q;
  const box = h("input", {
    id: "filter",
    type: "search",
    placeholder: label,
    "aria-label": label,
    value,
    input,
  });
  return h("span.field", icon("search"), box);
}

// Links to sibling views.
export function tabs(label, names) {
  const link = (view) =>
    h(
      "a",
      { href: href(view), "aria-current": view === address().view && "page" },
      views.get(view).tab(),
    );
  return h("nav.tabs", { "aria-label": label }, names.map(link));
}
