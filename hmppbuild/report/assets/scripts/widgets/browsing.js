// What the lists of files, functions and loops share.

import { h } from "#core/dom.js";
import { t } from "#core/language.js";
import { sum } from "#core/lists.js";
import { card, empty, heading } from "#widgets/blocks.js";
import { tabs } from "#widgets/controls.js";
import { badge, message, name, SEVERITIES, sentence, sourceHref, tally } from "#widgets/marks.js";
import { numberColumn, shareColumn, titled } from "#widgets/table.js";

export function sourceHeading() {
  const root = t("In {folder}", { folder: h("code", REPORT.root) });
  return [heading(t("Source"), root), tabs(t("Source"), ["files", "functions", "loops"])];
}

export function noFiles() {
  const how = t(
    "Build through `hmpp-launcher`, or run `hmppbuild analyze PATH`; and check any `--exclude`.",
  );
  return [heading(t("Source")), card(null, empty("files", t("No file was analysed"), how))];
}

export function adviceColumn() {
  return {
    key: "advice",
    title: t("Advice"),
    kind: "number",
    by: (row) => sum(row.advice),
    cell: (row) => tally(SEVERITIES, row.advice),
  };
}

function functionRemarks(item) {
  if (item.failure) return h(".remark", badge("skipped"), " ", sentence(item.failure));
  const obstacles = item.codelet_obstacles;
  return (
    obstacles.length > 0 &&
    h(".remark.aside", t("No codelet: {reasons}.", { reasons: message(obstacles.join("; ")) }))
  );
}

// `placed(item)` goes below each name.
export function functionColumns(placed) {
  const title = (item) => [
    h("a", { href: sourceHref(item.file, item.line) }, name(item.name)),
    item.codelet && !item.failure && [" ", h("span.tag", t("can be a codelet"))],
  ];
  return [
    {
      key: "name",
      title: t("Function"),
      by: (item) => item.name,
      cell: (item) => [titled(title(item), placed?.(item)), functionRemarks(item)],
    },
    !placed && numberColumn("line", t("Line"), String, "wide"),
    numberColumn("nests", t("Nests")),
    adviceColumn(),
    REPORT.runs.length > 0 && shareColumn("share", t("With callees")),
  ];
}
