import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { count } from "../sessions/summary";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const textOf = (path: Uint8Array) => decoder.decode(path);

/** Tells paths apart, even those that aren't UTF-8. */
export const keyOf = ({ path }: ChangedFile) => path.join();

export const counted = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const linesText = (from: number, to: number) => (from === to ? `line ${from}` : `lines ${from}–${to}`);

export function statusOf({ before, after, from, git }: ChangedFile) {
  if (git?.dropped) return { word: "Removed from git", letter: "D", ink: "text-bad" };
  if (from.length > 0) return { word: "Moved", letter: "R", ink: "text-blue" };
  if (!before) return { word: "Added", letter: "A", ink: "text-good" };
  if (!after) return { word: "Deleted", letter: "D", ink: "text-bad" };
  return { word: "Modified", letter: "M", ink: "text-accent" };
}

/** What there is to say of a file besides its lines. */
export function remarksOn({ before, after, from, unshown, fixed, note }: ChangedFile): string[] {
  const modes = before?.mode && after?.mode && before.mode !== after.mode;
  return [
    from.length > 0 && `It was ${textOf(from)}.`,
    modes && `Its mode went from ${before.mode.toString(8)} to ${after.mode.toString(8)}.`,
    unshown || fixed,
    note,
  ].filter((remark): remark is string => Boolean(remark));
}

/** Skep sees that a file changed during a command, but not who wrote it. */
export function during({ authorship }: ChangedFile) {
  if (!authorship?.during) return "";
  return `It changed while “${authorship.during}” ran${authorship.guessed ? ", so that may be your own edit" : ""}.`;
}

export const noRepository = "This folder is in no git repository. Run git init in the terminal to start one.";
