// The roofs of the GPU and the host, with each kernel on the GPU's roof at its intensity.

import { chart, horizontalRule, label, tip } from "#charts/canvas.js";
import { amended } from "#core/address.js";
import { svg } from "#core/dom.js";
import { figure, whole } from "#core/figures.js";
import { t } from "#core/language.js";
import { lineNumbers } from "#widgets/listing.js";

// Points are {rank, step}, for steps with an intensity above zero.
export function rooflineChart({ gpu, host }, points) {
  const peakOf = (work) => (work.precision === "single" ? gpu.fp32_gflops : gpu.fp64_gflops);
  const roofs = [
    { kind: "device", rate: gpu.gb_per_s, peak: gpu.fp64_gflops, text: "GPU fp64" },
    points.some(({ step }) => step.work.precision === "single") && {
      kind: "device.single",
      rate: gpu.gb_per_s,
      peak: gpu.fp32_gflops,
      text: "GPU fp32",
    },
    { kind: "host", rate: host.gb_per_s, peak: host.fp64_gflops, text: t("Host") },
  ].filter(Boolean);
  const height = ({ rate, peak }, intensity) => Math.min(peak, rate * intensity);
  const decades = (values) => {
    const [low, high] = [
      Math.floor(Math.log10(Math.min(...values))),
      Math.ceil(Math.log10(Math.max(...values))),
    ];
    return lineNumbers(low, high).map((power) => 10 ** power);
  };
  const across = decades([
    0.1,
    ...points.map(({ step }) => step.work.intensity * 0.8),
    ...points.map(({ step }) => step.work.intensity * 1.2),
    ...roofs.map(({ rate, peak }) => (3 * peak) / rate),
  ]);
  const up = decades(roofs.flatMap((roof) => [height(roof, across[0]), roof.peak * 1.5]));

  return chart(
    t("Roofline"),
    (width) => {
      const [left, right, top, bottom] = [58, width - 14, 24, 300];
      const part = (value, range) => Math.log(value / range[0]) / Math.log(range.at(-1) / range[0]);
      const x = (value) => left + part(value, across) * (right - left);
      const y = (value) => bottom - part(value, up) * (bottom - top);
      const roof = (item) => {
        const corners = [across[0], Math.max(across[0], item.peak / item.rate), across.at(-1)];
        const below = item.kind === "device" && roofs.length > 2;
        return [
          svg(`polyline.curve.${item.kind}`, {
            points: corners.map((at) => `${x(at)},${y(height(item, at))}`).join(" "),
          }),
          svg(
            "text.value",
            { x: right, y: y(item.peak) + (below ? 15 : -7), "text-anchor": "end" },
            `${item.text} ${whole(item.peak)}`,
          ),
        ];
      };
      // Kernels of much the same intensity would hide each other, so their numbers hang below the roof.
      const taken = [];
      const point = ({ rank, step }) => {
        const { intensity } = step.work;
        const gflops = height({ rate: gpu.gb_per_s, peak: peakOf(step.work) }, intensity);
        const [cx, onRoof] = [x(intensity), y(gflops)];
        const free = (cy) => taken.every(([a, b]) => Math.hypot(a - cx, b - cy) >= 21);
        const offsets = lineNumbers(0, 40).map((at) => 20 + 6 * at);
        const cy =
          offsets.map((offset) => onRoof + offset).find((at) => at < bottom - 8 && free(at)) ??
          onRoof;
        taken.push([cx, cy]);
        const text = `${rank} ${step.function}: ${figure(intensity)} ${t("flop/byte")}, ${figure(gflops)} Gflop/s`;
        return [
          [
            svg("line.axis", { x1: cx, x2: cx, y1: onRoof, y2: cy }),
            svg("circle.point", { cx, cy: onRoof, r: 3.5 }),
          ],
          svg(
            `a.dot.${step.verdict}`,
            { href: amended({ kernel: rank }), "aria-label": text },
            tip(text),
            svg("circle", { cx, cy, r: 10 }),
            svg("text", { x: cx, y: cy + 4, "text-anchor": "middle" }, rank),
          ),
        ];
      };
      const dots = points.map(point);
      const marks = [
        up.map((value) => horizontalRule(left, right, y(value), figure(value))),
        across.map((value) => [
          svg("line.grid", { x1: x(value), x2: x(value), y1: top, y2: bottom }),
          label(x(value), bottom + 17, "middle", figure(value)),
        ]),
        label(0, 11, "start", "Gflop/s"),
        label((left + right) / 2, bottom + 36, "middle", t("Intensity, in flops per byte")),
        roofs.map(roof),
        dots.map(([stem]) => stem),
        dots.map(([, dot]) => dot),
      ];
      return { height: bottom + 42, marks };
    },
    "group",
  );
}
