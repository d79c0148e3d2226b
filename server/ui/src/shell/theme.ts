import { create } from "zustand";

const storageKey = "weir-theme";
type Theme = "light" | "dark";

function preferred(): Theme {
  const stored = localStorage.getItem(storageKey);
  if (stored === "light" || stored === "dark") return stored;
  return matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
}

export const useTheme = create<Theme>(preferred);

function show(theme: Theme): void {
  document.documentElement.style.colorScheme = theme;
}

show(useTheme.getState());
useTheme.subscribe(show);

export function switchTheme(): void {
  useTheme.setState((theme) => (theme === "dark" ? "light" : "dark"));
  localStorage.setItem(storageKey, useTheme.getState());
}
