// Tables and lists that sort and turn pages through the address. Only the page in sight is drawn.

import { address, amended, go } from "#core/address.js";
import { h } from "#core/dom.js";
import { whole } from "#core/figures.js";
import { t } from "#core/language.js";
import { sorted } from "#core/lists.js";
import { options } from "#core/options.js";
import { aside, shareBar } from "#widgets/marks.js";

// The rows of the page that the address names, and the control that turns it.
export function paged(rows, { prefix = "", size = options.items, first = 1 } = {}) {
  const parameter = `${prefix}page`;
  const last = Math.max(1, Math.ceil(rows.length / size));
  const page = Math.min(last, Math.max(1, parseInt(address().params[parameter], 10) || first));
  const start = (page - 1) * size;
  const visible = rows.slice(start, start + size);
  const turn = (id, to, label, text) =>
    h(
      "button",
      {
        id: `${parameter}-${id}`,
        type: "button",
        "aria-label": label,
        "aria-disabled": String(to === page),
        click: () => to !== page && go(amended({ [parameter]: to })),
      },
      text,
    );
  const span = {
    first: whole(start + 1),
    last: whole(start + visible.length),
    n: whole(rows.length),
  };
  const pager =
    last > 1 &&
    h(
      "nav.pager",
      { "aria-label": t("Pages") },
      aside(t("{first}–{last} of {n}", span)),
      turn("first", 1, t("First page"), "«"),
      turn("previous", Math.max(1, page - 1), t("Previous page"), "‹"),
      h("span", `${whole(page)} / ${whole(last)}`),
      turn("next", Math.min(last, page + 1), t("Next page"), "›"),
      turn("last", last, t("Last page"), "»"),
    );
  return { visible, start, pager };
}

// A column is {title, cell(row), key, by(row), kind}. With `key` and `by` it sorts. `kind` holds
// its classes: "number" and "bar" sort greatest first, and "wide" is left out on a narrow screen.
export const columnClasses = (column) => (column.kind ?? "").split(" ").join(".");

export function plainTable(
  label,
  columns,
  rows,
  header = (column) => h(`th.${columnClasses(column)}`, { scope: "col" }, column.title),
) {
  const given = columns.filter(Boolean);
  const row = (item) =>
    h(
      "tr",
      given.map((column) => h(`td.${columnClasses(column)}`, column.cell(item))),
    );
  const head = h("thead", h("tr", given.map(header)));
  return h(".scrolls", h("table", { "aria-label": label }, head, h("tbody", rows.map(row))));
}

// `order` is a column's key, after "-" for greatest first. `complete` may fetch what the rows in
// sight lack. `prefix` tells the parameters of two tables in one view apart.
export async function table({
  label,
  columns,
  rows,
  order = "",
  prefix = "",
  complete = (visible) => visible,
}) {
  if (!rows.length)
    return h("p.padded.aside", { role: "status" }, t("Nothing matches these filters."));
  const parameter = `${prefix}sort`;
  const named = (text) =>
    columns.find((column) => column?.by && column.key === text?.replace(/^-/, ""));
  const asked = address().params[parameter];
  const current = named(asked) ? asked : order;
  const [sorting, descending] = [named(current), current.startsWith("-")];

  const header = (column) => {
    const active = column === sorting;
    const down = active ? !descending : /number|bar/.test(column.kind);
    const click = () => go(amended({ [parameter]: (down ? "-" : "") + column.key }));
    const state = active && (descending ? "descending" : "ascending");
    const button =
      column.by &&
      h("button", { id: `${parameter}-${column.key}`, type: "button", click }, column.title);
    return h(
      `th.${columnClasses(column)}`,
      { scope: "col", "aria-sort": state },
      button || column.title,
    );
  };
  const { visible, pager } = paged(sorting ? sorted(rows, sorting.by, descending) : rows, {
    prefix,
  });
  return h("", plainTable(label, columns, await complete(visible), header), pager);
}

// A sortable column of one numeric field.
export function numberColumn(key, title, format = whole, kind = "") {
  return {
    key,
    title,
    kind: `number ${kind}`,
    by: (row) => row[key],
    cell: (row) => format(row[key]),
  };
}

export function shareColumn(key, title, share = (row) => row[key]) {
  return { key, title, kind: "bar", by: share, cell: (row) => shareBar(share(row)) };
}

// A name with its place below it.
export function titled(title, ...below) {
  return [h(".title", title), below.some(Boolean) && h(".below", below)];
}
