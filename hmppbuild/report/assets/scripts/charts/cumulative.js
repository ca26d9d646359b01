// Each function's own share of a run as a bar, and the running total as a line.

import { chart, clipped, horizontalRule, label, ticks, tip } from "#charts/canvas.js";
import { svg } from "#core/dom.js";
import { percent } from "#core/figures.js";
import { t } from "#core/language.js";

const MOST_BARS = 60;

// Rows are {name, rank, own, cumulative}, in the order of rank.
export function cumulativeChart(all) {
  const rows = all.slice(0, MOST_BARS);
  return chart(t("Cumulative time of the selected functions"), (width) => {
    const [left, right, top, bottom] = [46, width - 4, 22, 200];
    const step = (right - left) / rows.length;
    const x = (at) => left + step * (at + 0.5);
    const y = (share) => bottom - Math.min(1, share) * (bottom - top);
    const half = Math.min(36, step * 0.36);
    const roomy = step > 48;

    const column = (row, at) =>
      svg(
        "g",
        tip(`${row.name}: ${percent(row.own)}; ${t("cumulative")} ${percent(row.cumulative)}`),
        svg("rect.bar", {
          x: x(at) - half,
          width: 2 * half,
          y: y(row.own),
          height: bottom - y(row.own),
          rx: 2,
        }),
        (step > 18 || at % 5 === 4) && label(x(at), bottom + 16, "middle", row.rank),
        roomy &&
          svg(
            "text.code",
            { x: x(at), y: bottom + 32, "text-anchor": "middle" },
            clipped(row.name, step - 6),
          ),
      );
    const point = (row, at) => [
      svg("circle.point", { cx: x(at), cy: y(row.cumulative), r: step > 18 ? 4 : 2 }),
      roomy &&
        svg(
          "text.value",
          { x: x(at), y: y(row.cumulative) - 10, "text-anchor": "middle" },
          percent(row.cumulative),
        ),
    ];
    const marks = [
      ticks(1, 5).map((share) => horizontalRule(left, right, y(share), percent(share, 0))),
      rows.map(column),
      svg("polyline.trend", {
        points: rows.map((row, at) => `${x(at)},${y(row.cumulative)}`).join(" "),
      }),
      rows.map(point),
    ];
    return { height: bottom + (roomy ? 38 : 22), marks };
  });
}
