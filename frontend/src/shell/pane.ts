import { focusMessageField } from "../composer/MessageField";
import { recall, remember, useRemembered } from "../storage/remembered";

/** The views that share the window's right side, one at a time. */
export type Pane = "tree" | "changes";

export const usePane = () => useRemembered("pane") as Pane | "";

let wanted = false;

/** Whether the user has just opened the pane, which then takes the focus. It is true only once. */
export function takeWanted() {
  const was = wanted;
  wanted = false;
  return was;
}

export function showPane(pane: Pane) {
  wanted = recall("pane") !== pane;
  remember("pane", pane);
}

export function hidePane() {
  remember("pane", "");
  focusMessageField();
}

export const togglePane = (pane: Pane) => (recall("pane") === pane ? hidePane() : showPane(pane));
