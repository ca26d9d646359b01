// The plan's answer and its steps, as the overview and the plan both show them.

import { href } from "#core/address.js";
import { h } from "#core/dom.js";
import { factor, factorRange, percent } from "#core/figures.js";
import { t } from "#core/language.js";
import { empty, moreLink, tiles } from "#widgets/blocks.js";
import { icon } from "#widgets/icons.js";
import { badge, KINDS, name, place, sentence, shareBar } from "#widgets/marks.js";

// The analysis cuts a ceiling there, since samples cannot tell a smaller serial share from none.
const LARGEST_CEILING = 1000;
export const ceilingText = (value) =>
  value >= LARGEST_CEILING ? `>${factor(value)}` : factor(value);

export function answerHead({ answer, summary }) {
  const [kind, title] = {
    yes: ["parallel", t("A GPU is worth it")],
    "if-assumptions-hold": ["conditional", t("A GPU is worth it, if the assumptions hold")],
    "after-changes": ["unknown", t("A GPU is not worth it yet")],
    unlikely: ["serial", t("A GPU is unlikely to pay off")],
    "no-profile": ["outside_loops", t("Run the program to learn whether a GPU is worth it")],
  }[answer];
  const symbol = answer === "no-profile" ? "play" : KINDS[kind][0];
  // The summary repeats the answer before its colon.
  const grounds =
    answer === "no-profile"
      ? t("Until then, the loops below are ranked by a static estimate.")
      : sentence(summary.replace(/^A GPU [^:]*: /, ""));
  return h(
    `.answer.${kind}`,
    h("span.emblem", icon(symbol)),
    h("", h("h1", title), h("p", grounds)),
  );
}

// The large figures are those that the answer rests on.
export function outlookTiles({ answer, split, ceiling, speedup, gpu }) {
  const both = (title, asIs, ifHolding, remark) => {
    if (asIs === ifHolding) return [title, asIs, remark];
    if (answer !== "if-assumptions-hold")
      return [title, asIs, t("{value} if the assumptions hold", { value: ifHolding })];
    return [title, ifHolding, t("{value} without the assumptions", { value: asIs })];
  };
  return tiles([
    both(
      t("Time in parallel loops"),
      percent(split.parallel),
      percent(split.parallel + split.conditional),
      t("proved, as the code stands"),
    ),
    both(
      t("Amdahl's ceiling"),
      ceilingText(ceiling.as_is),
      ceilingText(ceiling.if_assumptions_hold),
      t("were those loops to take no time"),
    ),
    speedup && [
      t("Speed-up on {gpu}", { gpu: gpu.name }),
      [factorRange(speedup.resident), " ", badge("model")],
      t("{value} with copies at each launch", { value: factorRange(speedup.with_transfers) }),
    ],
  ]);
}

export function stepHead(step, rank, ...more) {
  return h(
    ".step-head",
    h("span.rank", rank),
    h(
      ".head",
      name(step.function),
      place(step.file, step.line),
      badge(step.verdict),
      step.ported && badge("ported"),
      more,
    ),
    step.share !== null && shareBar(step.share),
  );
}

export function rankingNote() {
  if (REPORT.plan_run !== null)
    return t("By share of run {run}, callees included. No time counts twice.", {
      run: h("q", REPORT.plan_run),
    });
  return REPORT.runs.length
    ? t("Ranked by a static estimate: the newest run spent no time in them.")
    : t("Ranked by a static estimate, since no run is recorded.");
}

export function noKernels() {
  const files = h("p", moreLink(href("files"), t("See what was analysed")));
  return empty(
    "plan",
    t("No loop nest was found"),
    t("Build through `hmpp-launcher`, or run `hmppbuild analyze PATH`."),
    files,
  );
}
