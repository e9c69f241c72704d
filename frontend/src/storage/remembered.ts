import { create } from "zustand";

// One localStorage key a value, so that two tabs never overwrite each other's drafts.
const useValues = create<Record<string, string>>(() => ({ ...localStorage }));

export const recall = (key: string) => useValues.getState()[key] ?? "";

/** Text that survives a reload. It is "" until set. */
export const useRemembered = (key: string) => useValues((values) => values[key] ?? "");

export function remember(key: string, value: string) {
  useValues.setState({ [key]: value });
  try {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
  } catch {
    // Over quota, the value still lasts as long as the page.
  }
}

export function forgetAll(keyEnding: string) {
  for (const key of Object.keys(useValues.getState())) if (key.endsWith(keyEnding)) remember(key, "");
}

/** Whether this is a new window or tab, as against a reload. */
export const launched = !sessionStorage.getItem("loaded");
sessionStorage.setItem("loaded", "yes");
