import type { LucideIcon } from "lucide-react";

/** Something that the user can do: from the palette, by a command, by a key or from a menu. */
export type Action = {
  title: string;
  icon: LucideIcon;
  /** What names it at the start of a message. */
  command?: string;
  /** What may follow the command. */
  hint?: string;
  /** A word for where it comes from, if not from Skep. */
  source?: string;
  /** The key that does it with Ctrl or Cmd, such as "Shift+F". */
  keys?: string;
  /** Absent if the command is the host's, and so is sent as a message. */
  run?: () => unknown;
  /** For a command of the window's that is typed with more after it. */
  runWith?: (rest: string) => unknown;
};

const mac = navigator.userAgent.includes("Mac");

export const keysText = (keys: string) => `${mac ? "Cmd" : "Ctrl"}+${keys}`;

/** A key press, as `keys` would name it. */
export function keysOf({ ctrlKey, metaKey, altKey, shiftKey, key, code }: KeyboardEvent): string {
  if (!(mac ? metaKey : ctrlKey) || altKey) return "";
  // A layout with no Latin letters goes by the key's place.
  const letter = /^[ -~]$/.test(key) ? key.toUpperCase() : code.replace("Key", "").replace("Backquote", "`");
  return shiftKey ? `Shift+${letter}` : letter;
}

/** Those that have every word. A command that is typed in full comes first, then those that start so. */
export function matching(actions: Action[], search: string): Action[] {
  const text = search.trim().toLowerCase().replace(/^\//, "");
  const words = text.split(/\s+/);
  const rank = ({ command = "", title }: Action) => {
    const name = command.slice(1).toLowerCase();
    return (
      4 * Number(name === text) +
      2 * Number(name.startsWith(text)) +
      Number(title.toLowerCase().startsWith(text))
    );
  };
  const found = actions.filter(({ command = "", title }) =>
    words.every((word) => `${command} ${title}`.toLowerCase().includes(word)),
  );
  return text ? found.sort((a, b) => rank(b) - rank(a)) : found;
}
