// Numbers as the reader's language writes them. A missing one is a dash.

import { t } from "#core/language.js";
import { options } from "#core/options.js";

export const ABSENT = "–";
const numberFormats = new Map();

function formatted(value, style) {
  if (value === null || value === undefined) return ABSENT;
  const key = options.language + JSON.stringify(style);
  if (!numberFormats.has(key))
    numberFormats.set(key, new Intl.NumberFormat(options.language, style));
  return numberFormats.get(key).format(value);
}

export const whole = (value) => formatted(value, { maximumFractionDigits: 0 });
export const exact = (value) => formatted(value, { maximumFractionDigits: 6 });

// So many digits, or all that stand before the point.
export function figure(value, digits = 3) {
  if (Math.abs(value) >= 10 ** (digits - 1)) return whole(value);
  return formatted(value, { maximumSignificantDigits: digits });
}

export function percent(share, decimals = 1) {
  const least = 10 ** -(decimals + 2);
  if (share > 0 && share < least / 2) return `<${percent(least, decimals)}`;
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return formatted(share, { style: "percent", ...digits });
}

function scaled(value, units) {
  if (value === null || value === undefined) return ABSENT;
  if (Math.abs(value) < 999.5 || units.length === 1) return `${figure(value)}\u00a0${units[0]}`;
  return scaled(value / 1000, units.slice(1));
}

export const microseconds = (value) => scaled(value, ["µs", "ms", "s"]);
export const seconds = (value) => (value ? microseconds(value * 1e6) : scaled(value, ["s"]));
export const bytes = (value) => scaled(value, t("B kB MB GB TB").split(" "));
export const flops = (value) => scaled(value, ["flop", "kflop", "Mflop", "Gflop", "Tflop"]);
export const bandwidth = (value) => scaled(value, [t("GB/s")]);
export const factor = (value) => `${figure(value, 2)}×`;

export function factorRange({ low, high }) {
  return factor(low) === factor(high) ? factor(high) : `${figure(low, 2)}–${factor(high)}`;
}

export const signed = (value, format) =>
  (value > 0 ? "+" : value < 0 ? "−" : "") + format(Math.abs(value));
