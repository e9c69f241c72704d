import { keysOf } from "../palette/action";

const edits: Record<string, string> = { Z: "undo", "Shift+Z": "redo", Y: "redo" };

/** Gives the window's fields what a browser's have, and no way to leave the page. */
export function bindEditing() {
  // WebKitGTK can undo, but binds no key to it.
  addEventListener("keydown", (event) => {
    const edit = edits[keysOf(event)];
    if (!edit || event.defaultPrevented) return;
    event.preventDefault();
    document.execCommand(edit);
  });
  // The menu of a link or an image could load it in the window.
  addEventListener("contextmenu", (event) => {
    if (event.target instanceof Element && event.target.closest("a, img")) event.preventDefault();
  });
}
