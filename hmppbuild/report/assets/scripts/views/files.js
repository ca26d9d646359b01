// The files, folder by folder. A filter lists all that match below the folder instead.

import { href } from "#core/address.js";
import { h } from "#core/dom.js";
import { whole } from "#core/figures.js";
import { t, tn } from "#core/language.js";
import { grouped, matcher, sum } from "#core/lists.js";
import { loadFiles } from "#core/parts.js";
import { views } from "#core/router.js";
import { card, crumbs, notFound } from "#widgets/blocks.js";
import { adviceColumn, noFiles, sourceHeading } from "#widgets/browsing.js";
import { filteredBy, kindChips, textFilter, toolbar } from "#widgets/controls.js";
import { icon } from "#widgets/icons.js";
import { aside, badge, SEVERITIES, sentence, sourceHref, tally, VERDICTS } from "#widgets/marks.js";
import { numberColumn, shareColumn, table } from "#widgets/table.js";

const STATUSES = ["analysed", "partial", "skipped"];
const LANGUAGES = { c: "C", "c++": "C++", fortran: "Fortran", cuda: "CUDA", hip: "HIP" };

// The longest folder that holds all of `files`.
function commonFolder(files) {
  let folder = files[0].path.replace(/[^/]*$/, "");
  while (!files.every((file) => file.path.startsWith(folder)))
    folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

function folderRow(files) {
  const total = (value) => sum(files, value);
  return {
    path: commonFolder(files),
    count: files.length,
    incomplete: total((file) => file.status === "partial" || file.status === "skipped"),
    functions: total((file) => file.functions),
    nests: total((file) => file.nests),
    loops: VERDICTS.map((_, at) => total((file) => file.loops[at])),
    advice: SEVERITIES.map((_, at) => total((file) => file.advice[at])),
    share: total((file) => file.share),
  };
}

function contents(files, folder) {
  const groups = grouped(files, (file) => file.path.slice(folder.length).match(/^[^/]*\/|/)[0]);
  return [...groups].flatMap(([inner, within]) => (inner ? [folderRow(within)] : within));
}

function entry(row, folder) {
  const text = row.path.slice(folder.length);
  if (row.count) {
    const incomplete = row.incomplete > 0 && [" ", tally(["partial"], [row.incomplete])];
    return h(
      ".title",
      icon("folder"),
      h("a", { href: href("files", { folder: row.path }) }, h("strong", text)),
      " ",
      aside(tn(row.count, "{n} file", "{n} files")),
      incomplete,
    );
  }
  return [
    h(
      ".title",
      icon("file"),
      h("a", { href: sourceHref(row.path) }, text),
      " ",
      row.status !== "analysed" && badge(row.status),
    ),
    row.reason && h(".remark", sentence(row.reason)),
  ];
}

views.set("files", {
  title: () => t("Source"),
  tab: () => t("Files"),
  lacksData: () => !REPORT.counts.files,
  async render({ folder: asked = "", q, status }) {
    const { all } = await loadFiles();
    if (!all.length) return noFiles();
    const within = all.filter((file) => file.path.startsWith(asked));
    if (!within.length) return notFound(t("This report has no such folder."), "files");

    const folder = commonFolder(within);
    const matches = matcher(q);
    const named = within.filter((file) => matches(file.path));
    const rows = q || status ? filteredBy("status", named) : contents(within, folder);
    const columns = [
      {
        key: "name",
        title: t("Name"),
        by: (row) => `${row.count ? 0 : 1}${row.path}`,
        cell: (row) => entry(row, folder),
      },
      {
        key: "language",
        title: t("Type"),
        kind: "tight wide",
        by: (row) => row.language,
        cell: (row) => aside(LANGUAGES[row.language] ?? row.language),
      },
      numberColumn("functions", t("Functions"), whole, "wide"),
      numberColumn("nests", t("Nests"), whole, "wide"),
      {
        key: "loops",
        title: t("Loops"),
        kind: "number wide",
        by: (row) => sum(row.loops),
        cell: (row) => tally(VERDICTS, row.loops),
      },
      adviceColumn(),
      REPORT.runs.length > 0 && shareColumn("share", t("Own time")),
    ];
    return [
      sourceHeading(),
      toolbar(kindChips(t("Status"), "status", STATUSES, named), textFilter(t("Filter by file"))),
      crumbs(folder),
      card(
        null,
        await table({
          label: t("Files"),
          columns,
          rows,
          order: REPORT.runs.length ? "-share" : "name",
        }),
      ),
    ];
  },
});
