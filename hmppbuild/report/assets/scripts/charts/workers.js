// A column for each rank or thread: its work, and on top of that its waiting.

import { chart, horizontalRule, label, ticks, tip } from "#charts/canvas.js";
import { svg } from "#core/dom.js";
import { seconds } from "#core/figures.js";
import { t } from "#core/language.js";
import { greatest, sum } from "#core/lists.js";
import { workerName } from "#widgets/runs.js";

export function workerChart(workers) {
  const most = greatest(workers, (worker) => worker.work_seconds + worker.waiting_seconds);
  const mean = sum(workers, (worker) => worker.work_seconds) / workers.length;
  return chart(t("Work and waiting"), (width) => {
    const [left, right, top, bottom] = [56, width - 4, 10, 200];
    const step = (right - left) / workers.length;
    const y = (time) => bottom - (time / (most || 1)) * (bottom - top);
    const half = step < 4 ? step / 2 : Math.min(40, step * 0.38);
    const labelled = Math.ceil(
      (7 * greatest(workers, (worker) => workerName(worker.label).length) + 6) / step,
    );
    const column = ({ label: text, work_seconds: work, waiting_seconds: waiting }, at) => {
      const middle = left + step * (at + 0.5);
      const box = (from, to) => ({
        x: middle - half,
        width: 2 * half,
        y: y(to),
        height: y(from) - y(to),
      });
      return svg(
        "g",
        tip(
          `${workerName(text)}: ${t("work")} ${seconds(work)}, ${t("waiting")} ${seconds(waiting)}`,
        ),
        svg("rect.bar", box(0, work)),
        svg("rect.bar.waiting", box(work, work + waiting)),
        at % labelled === 0 &&
          (labelled === 1 || middle < right - 30) &&
          label(middle, bottom + 17, "middle", workerName(text)),
      );
    };
    const marks = [
      ticks(most, 5).map((time) =>
        horizontalRule(left, right, y(time), time ? seconds(time) : "0"),
      ),
      workers.map(column),
      svg("line.mean", { x1: left, x2: right, y1: y(mean), y2: y(mean) }),
    ];
    return { height: bottom + 24, marks };
  });
}
