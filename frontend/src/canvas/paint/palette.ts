/** Colours. Those of the formats follow Paul Tol's schemes, which are safe for the colour-blind. */

import { isPacked } from "../../graph/formats";
import type { Family } from "../../graph/model";

export type Theme = "light" | "dark";
export type Mark = "added" | "removed" | "changed" | "failed";

export interface Palette extends Readonly<Record<Mark, string>> {
  readonly theme: Theme;
  readonly background: string;
  readonly card: string;
  readonly text: string;
  readonly muted: string;
  readonly faint: string;
  readonly accent: string;
  readonly warning: string;
  readonly heat: string;
  /** Of the words that give what conversions cost. */
  readonly cost: string;
  /** How much of a family's hue goes into a header. */
  readonly tint: number;
}

export const PALETTES: Record<Theme, Palette> = {
  light: {
    theme: "light",
    background: "#f8f9fb",
    card: "#ffffff",
    text: "#1b2130",
    muted: "#5d6679",
    faint: "#a3abba",
    accent: "#2f62e0",
    warning: "#d18a00",
    heat: "#f0562d",
    cost: "#b4380f",
    added: "#16884a",
    removed: "#d1342f",
    changed: "#c27c00",
    failed: "#d1342f",
    tint: 0.17,
  },
  dark: {
    theme: "dark",
    background: "#12151c",
    card: "#1b202a",
    text: "#e6e9f0",
    muted: "#9ca6b8",
    faint: "#596274",
    accent: "#7aa2ff",
    warning: "#e8b040",
    heat: "#d9481f",
    cost: "#ffa582",
    added: "#46c37b",
    removed: "#f4716b",
    changed: "#e8b040",
    failed: "#f4716b",
    tint: 0.27,
  },
};

const FAMILY_HUES: Record<Family, string> = {
  io: "#6b7a94",
  constant: "#9a9484",
  convolution: "#3b76e8",
  matrix: "#6a5be8",
  normalization: "#16a39a",
  pooling: "#1d9fd6",
  activation: "#e0709b",
  elementwise: "#a58358",
  reduction: "#8aa32e",
  movement: "#7f8ca3",
  conversion: "#8b5cf6",
  state: "#d9772f",
  control: "#b45fd0",
  plumbing: "#98a0ae",
  other: "#8a8f9c",
};

/** A format's colour on a light and on a dark ground. Its variants, such as FRACTAL_Z_3D, share it. */
const FORMAT_COLORS: readonly (readonly [RegExp, string, string])[] = [
  [/^ND$/, "#667085", "#98a2b5"],
  [/^NCD?HW$/, "#0b6fb8", "#62b3f0"],
  [/^ND?HWC$/, "#7d7a14", "#cfc85e"],
  [/^ND?C1HWC0/, "#aa3377", "#f08cc0"],
  [/^FRACTAL_NZ/, "#c8560f", "#f79a5c"],
  [/^FRACTAL_Z(_C04|_3D.*|_G)?$/, "#00826f", "#44c9b0"],
  [/^(D?HWCN|CHWN|DHWNC)$/, "#6b4423", "#d2b48f"],
  [/^/, "#4b36b8", "#ab9cff"],
];

export function formatColor(format: string, theme: Theme): string {
  const [, light, dark] = FORMAT_COLORS.find(([names]) => names.test(format)) ?? FORMAT_COLORS[0];
  return theme === "light" ? light : dark;
}

/** Packed formats are drawn thicker: a second cue besides colour. */
export function formatLineWidth(format: string): number {
  return isPacked(format) ? 2.2 : 1.3;
}

export function familyHue(family: Family): string {
  return FAMILY_HUES[family] ?? FAMILY_HUES.other;
}

/** `base` with a share of `color` in it. Both are `#rrggbb`. */
export function mix(base: string, color: string, share: number): string {
  const [a, b] = [Number.parseInt(base.slice(1), 16), Number.parseInt(color.slice(1), 16)];
  let mixed = 1;
  for (const shift of [16, 8, 0]) {
    const [from, to] = [(a >> shift) & 255, (b >> shift) & 255];
    mixed = mixed * 256 + Math.round(from + (to - from) * share);
  }
  return `#${mixed.toString(16).slice(1)}`;
}

/** `share` is a value over the largest. The root spreads out the many small ones. */
export function heatColor(palette: Palette, share: number): string {
  return mix(
    palette.card,
    palette.heat,
    0.08 + 0.72 * Math.sqrt(Math.min(1, Math.max(0, share) || 0)),
  );
}

/** The palette as CSS variables, for what lies over the canvas. */
export function paletteVariables(theme: Theme): Record<string, string> {
  const palette = PALETTES[theme];
  const names = ["background", "card", "text", "muted", "accent"] as const;
  return {
    ...Object.fromEntries(names.map((name) => [`--graph-${name}`, palette[name]])),
    "--graph-border": mix(palette.background, palette.faint, 0.45),
  };
}
