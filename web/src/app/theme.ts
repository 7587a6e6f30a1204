import { browserStorage } from "../lib/storage";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const KEY = "fewlabels.theme";

export function storedTheme(): Theme {
  return browserStorage.read<Theme>(KEY) ?? "system";
}

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  browserStorage.write(KEY, theme);
}
