/** Choices that this browser remembers. */

import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Theme = "light" | "dark";

interface Preferences {
  /** Null follows the system. */
  theme: Theme | null;
  /** The widths of the side columns; 0 hides one, and null fits it to the window. */
  left: number | null;
  right: number | null;
  stepsPerSecond: number;
  hidesUnchanged: boolean;
}

export const usePreferences = create<Preferences>()(
  persist(
    (): Preferences => ({
      theme: null,
      left: null,
      right: null,
      stepsPerSecond: 4,
      hidesUnchanged: false,
    }),
    {
      name: "passlens",
    },
  ),
);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export const useTheme = create<Theme>(() => "light");

function applyTheme(): void {
  const theme = usePreferences.getState().theme ?? (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  useTheme.setState(theme, true);
}

applyTheme();
prefersDark.addEventListener("change", applyTheme);
usePreferences.subscribe(applyTheme);
