// What the verdicts and severities mean, and each rule's explanation.

import { href } from "#core/address.js";
import { h } from "#core/dom.js";
import { t } from "#core/language.js";
import { sorted } from "#core/lists.js";
import { loadPart } from "#core/parts.js";
import { views } from "#core/router.js";
import { card, facts, heading, moreLink, notFound, padded } from "#widgets/blocks.js";
import { codeBlock } from "#widgets/highlight.js";
import { badge, message, ruleLink } from "#widgets/marks.js";
import { plainTable } from "#widgets/table.js";

function meanings(title, texts) {
  return card(
    title,
    padded(facts(Object.entries(texts).map(([kind, text]) => [badge(kind), text]))),
  );
}

function overview(rules) {
  const columns = [
    { title: t("Severity"), kind: "tight", cell: (rule) => badge(rule.severity) },
    {
      title: t("Rule"),
      cell: (rule) => [h(".title", ruleLink(rule.name)), h(".remark", message(rule.what))],
    },
  ];
  return [
    heading(t("Rules and verdicts")),
    h(
      ".pair",
      meanings(t("Verdicts"), {
        parallel: t(
          "Proved: with the listed clauses the iterations may run at once, for every valid input. A reduction may reorder floating-point operations, and assumes no NaN.",
        ),
        conditional: t("Parallel if every listed assumption holds."),
        unknown: t("Not decided. The reason names what is in the way."),
        serial: t("With ordinary input, one iteration depends on another."),
      }),
      meanings(t("Severities"), {
        blocker: t("Red: the code is wrong, or cannot run on a GPU as it is."),
        warning: t("Orange: it can run, but needs care or may run badly."),
        hint: t("Green: a way to make it faster."),
      }),
    ),
    card(
      t("Rules"),
      plainTable(
        t("Rules"),
        columns,
        sorted(rules, (rule) => rule.name),
      ),
    ),
  ];
}

function explanation(rule) {
  const example = (title, code) => code && card(title, padded(codeBlock(code, "rule.c")));
  return [
    h(
      "nav.crumbs",
      { "aria-label": t("Rules") },
      h("a", { href: href("rules") }, t("Rules and verdicts")),
      h("span", "/"),
    ),
    heading(
      rule.name,
      badge(rule.severity),
      moreLink(href("advice", { rule: rule.name, code: "all" }), t("Where it applies")),
    ),
    card(
      null,
      h(
        ".padded.prose",
        h("p.lead", message(rule.what)),
        rule.why.split("\n\n").map((text) => h("p", message(text))),
      ),
    ),
    h(".pair", example(t("Before"), rule.before), example(t("After"), rule.after)),
  ];
}

views.set("rules", {
  title: () => t("Rules and verdicts"),
  async render({ rule }) {
    const rules = await loadPart(REPORT.parts.rules);
    if (!rule) return overview(rules);
    const found = rules.find((each) => each.name === rule);
    return found ? explanation(found) : notFound(t("This report has no such rule."), "rules");
  },
});
