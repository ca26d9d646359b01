// Every function, with its nests, advice and time.

import { t } from "#core/language.js";
import { matcher } from "#core/lists.js";
import { loadEntries, loadFiles, loadIndex } from "#core/parts.js";
import { views } from "#core/router.js";
import { card } from "#widgets/blocks.js";
import { functionColumns, noFiles, sourceHeading } from "#widgets/browsing.js";
import { textFilter, toolbar } from "#widgets/controls.js";
import { place } from "#widgets/marks.js";
import { table } from "#widgets/table.js";

views.set("functions", {
  under: "files",
  tab: () => t("Functions"),
  async render({ q }) {
    if (!(await loadFiles()).all.length) return noFiles();
    const matches = matcher(q);
    const rows = (await loadIndex("functions")).filter(
      (row) => !q || matches(`${row.name} ${row.file.path}`),
    );
    return [
      sourceHeading(),
      toolbar(textFilter(t("Filter by name or file"))),
      card(
        null,
        await table({
          label: t("Functions"),
          columns: functionColumns((item) => place(item.file, item.line)),
          rows,
          order: REPORT.runs.length ? "-share" : "-nests",
          complete: (visible) => loadEntries("functions", visible),
        }),
      ),
    ];
  },
});
