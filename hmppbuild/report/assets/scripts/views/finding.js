// One piece of advice in full: its source, statistics and transformed nest, and its rule.

import { href } from "#core/address.js";
import { h } from "#core/dom.js";
import { t } from "#core/language.js";
import { greatest } from "#core/lists.js";
import { loadFiles, loadPart } from "#core/parts.js";
import { views } from "#core/router.js";
import { card, heading, moreLink, notFound, padded } from "#widgets/blocks.js";
import { adviceEntry, loopEntry, statistics } from "#widgets/findings.js";
import { codeBlock } from "#widgets/highlight.js";
import { lineNumbers, listing, sourceLines } from "#widgets/listing.js";
import { badge, message, name, place, sentence, shareBar, sourceHref } from "#widgets/marks.js";

const CONTEXT_LINES = 3;
const LONGEST_EXCERPT = 60;

function excerpt(source, file, line, loops) {
  const end = Math.min(
    line + LONGEST_EXCERPT,
    Math.max(
      line,
      greatest(loops, (loop) => loop.end_line),
    ),
  );
  const last = Math.max(line, Math.min(sourceLines(source, file).length, end + CONTEXT_LINES));
  return listing(source, file, lineNumbers(Math.max(1, line - CONTEXT_LINES), last), {
    chosen: line,
    notes: false,
  });
}

views.set("finding", {
  under: "advice",
  async render({ file, line: lineText, rule }) {
    const line = Number(lineText);
    const known = (await loadFiles()).byPath.get(file);
    const source = known && (await loadPart(known.part));
    const here = source?.advice.filter((item) => item.line === line) ?? [];
    const found = here.filter((item) => item.rule === rule);
    if (!found.length) return notFound(t("This report has no such advice."), "advice");

    const explained = (await loadPart(REPORT.parts.rules)).find((item) => item.name === rule);
    const loops = source.loops.filter((loop) => loop.line === line);
    const others = here.filter((item) => item.rule !== rule);
    const [{ severity, share, function: within }] = found;
    return [
      h(
        "nav.crumbs",
        { "aria-label": t("Advice") },
        h("a", { href: href("advice") }, t("Advice")),
        h("span", "/"),
      ),
      heading(
        rule,
        h(
          "span.head",
          badge(severity),
          name(within),
          place(file, line),
          share !== null && shareBar(share),
        ),
      ),
      card(
        null,
        found.map((item) => h(".entry", h("p.lead", sentence(item.message)), statistics(item))),
      ),
      card(
        { title: t("Source"), more: moreLink(sourceHref(file, line), t("Whole file")) },
        source.text === null
          ? h("p.padded.aside", t("The file could not be read. Restore it, and report again."))
          : excerpt(source, file, line, loops),
      ),
      found.map(
        (item) =>
          item.rewrite && card(t("Transformed code"), padded(codeBlock(item.rewrite, file))),
      ),
      loops.length > 0 && card(t("The loop's verdict"), loops.map(loopEntry)),
      explained &&
        card(
          {
            title: t("About this rule"),
            more: moreLink(href("rules", { rule }), t("Why it matters, with an example")),
          },
          padded(h("p", message(explained.what))),
        ),
      others.length > 0 &&
        card(
          t("Other advice on this line"),
          others.map((item) => adviceEntry(item, file)),
        ),
    ];
  },
});
