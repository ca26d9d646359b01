// A flame graph, with the root on top. Selecting a frame widens it to the whole chart.

import { chart, clipped, tip } from "#charts/canvas.js";
import { amended } from "#core/address.js";
import { svg } from "#core/dom.js";
import { percent, seconds } from "#core/figures.js";
import { t } from "#core/language.js";
import { ancestors, scopeName } from "#widgets/tree.js";

const FRAME_HEIGHT = 22;

export function frameClass(scope) {
  if (scope.wait) return "waiting";
  if (scope.kind === "group") return "group";
  if (scope.library) return "library";
  return scope.kind === "loop" ? "loop" : "own";
}

// Frames that fail `matches` are dimmed.
export function flameChart(root, zoomed, matches) {
  return chart(
    t("Flame graph"),
    (width) => {
      const marks = [];
      let rows = 0;
      const frame = (node, x, span) => {
        const y = node.depth * FRAME_HEIGHT;
        const text = `${scopeName(node.scope)}: ${percent(node.total_seconds / root.total_seconds)}, ${seconds(node.total_seconds)}`;
        const dim = node.depth < zoomed.depth || !matches(node.scope.name);
        const link = {
          id: `frame-${node.index}`,
          href: amended({ node: node.index || null }),
          "aria-label": text,
          tabindex: span < 30 && -1,
        };
        rows = Math.max(rows, node.depth + 1);
        marks.push(
          svg(
            `a.frame.${frameClass(node.scope)}.${dim ? "dim" : ""}`,
            link,
            tip(text),
            svg("rect", { x, y, width: Math.max(0.5, span - 1), height: FRAME_HEIGHT - 1, rx: 2 }),
            svg("text.code", { x: x + 5, y: y + 15 }, clipped(scopeName(node.scope), span - 10)),
          ),
        );
      };
      const descend = (node, start) => {
        const span = (node.total_seconds / zoomed.total_seconds) * width;
        if (!(span >= 1)) return 0;
        frame(node, start, span);
        node.children.reduce((x, child) => x + descend(child, x), start);
        return span;
      };
      for (const above of ancestors(zoomed)) frame(above, 0, width);
      descend(zoomed, 0);
      return { height: rows * FRAME_HEIGHT, marks };
    },
    "group",
  );
}
