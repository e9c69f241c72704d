import { create } from "zustand";
import { focusMessageField } from "../composer/MessageField";
import { launched, recall, remember, useRemembered } from "../storage/remembered";

export type Tab = "terminal" | "jobs";

// The terminal and the jobs ended with the last window.
if (launched) remember("panel", "");

/** The tab that shows, or "" if the panel is hidden. */
export const useTab = () => useRemembered("panel") as Tab | "";

/** The tab that the user has just asked for. It takes the focus, and only then does a shell start unbidden. */
export const useWanted = create<{ tab?: Tab }>(() => ({}));

export const granted = () => useWanted.setState({ tab: undefined });

export const switchTo = (tab: Tab) => remember("panel", tab);

export function showPanel(tab: Tab) {
  // What is typed while the terminal loads must not become a message.
  (document.activeElement as HTMLElement | null)?.blur();
  useWanted.setState({ tab });
  switchTo(tab);
}

export function hidePanel() {
  granted();
  remember("panel", "");
  focusMessageField();
}

/** Shows the terminal, or moves into it, or from within the panel hides that. */
export const togglePanel = () =>
  recall("panel") && document.activeElement?.closest("#panel") ? hidePanel() : showPanel("terminal");
