// Amdahl's law: the program's speed-up against that of its parallel loops.

import { chart, horizontalRule, label, ticks } from "#charts/canvas.js";
import { svg } from "#core/dom.js";
import { factor } from "#core/figures.js";
import { t } from "#core/language.js";
import { greatest } from "#core/lists.js";

// Curves are {kind, share}, where `share` is the part of the run that gets faster.
export function amdahlChart(curves) {
  const DECADES = 3;
  const gain = (share, speedup) => 1 / (1 - share + share / speedup);
  return chart(t("The program's speed-up against that of its parallel loops"), (width) => {
    const [left, right, top, bottom] = [46, width - 20, 24, 274];
    const most = Math.max(2, 1.05 * greatest(curves, ({ share }) => gain(share, 10 ** DECADES)));
    const x = (decade) => left + (decade / DECADES) * (right - left);
    const y = (value) => bottom - (Math.log(value) / Math.log(most)) * (bottom - top);
    const levels = (
      most > 40
        ? [1, 3, 10, 30, 100, 300, 1000]
        : most > 8
          ? [1, 2, 5, 10, 20]
          : [1, 1.5, 2, 3, 4, 6, 8]
    ).filter((level) => level <= most);
    const curve = ({ kind, share }) => {
      const decades = Array.from({ length: 61 }, (_, at) => (at / 60) * DECADES);
      const points = decades.map((decade) => `${x(decade)},${y(gain(share, 10 ** decade))}`);
      return svg(`polyline.curve.${kind}`, { points: points.join(" ") });
    };
    const marks = [
      levels.map((level) => horizontalRule(left, right, y(level), factor(level))),
      ticks(DECADES, DECADES).map((decade) =>
        label(x(decade), bottom + 17, "middle", factor(10 ** decade)),
      ),
      label((left + right) / 2, bottom + 36, "middle", t("Speed-up of the parallel loops")),
      curves.map(curve),
    ];
    return { height: bottom + 42, marks };
  });
}
