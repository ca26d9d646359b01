// All the results of a search.

import { h } from "#core/dom.js";
import { t, tn } from "#core/language.js";
import { views } from "#core/router.js";
import { card, empty, heading } from "#widgets/blocks.js";
import { icon } from "#widgets/icons.js";
import { aside } from "#widgets/marks.js";
import { search } from "#widgets/search.js";
import { table, titled } from "#widgets/table.js";

views.set("search", {
  async render({ q = "" }) {
    const rows = await search(q);
    const cell = (hit) =>
      titled(
        [icon(hit.kind), h("a", { href: hit.target() }, hit.text)],
        hit.detail && aside(hit.detail),
      );
    const none = empty(
      "search",
      t("No result"),
      t(
        "The search knows the names of files, functions, kernels and rules, and not the text of the sources.",
      ),
    );
    return [
      heading(
        t("Search"),
        tn(rows.length, "{n} result for {query}", "{n} results for {query}", { query: h("q", q) }),
      ),
      card(
        null,
        rows.length
          ? await table({ label: t("Search"), columns: [{ title: t("Name"), cell }], rows })
          : none,
      ),
    ];
  },
});
