import { fenced } from "../markdown/fenced";
import type { DiffLine } from "../tools/diff";
import { linesText } from "./words";

/** A draft on some lines of a diff. It has its own copy of them, so it outlasts a change to the file. */
export type Comment = { id: string; path: string; lines: DiffLine[]; text: string };

export const isSame = (a?: DiffLine, b?: DiffLine) =>
  a?.number === b?.number && a?.sign === b?.sign && a?.text === b?.text;

/** Numbers the lines as the file does now, unless it has none of them. */
export function placeOf({ lines }: Comment): string {
  const present = lines.filter(({ sign }) => sign !== "-");
  const numbered = present.length > 0 ? present : lines;
  const text = linesText(numbered[0]?.number ?? 0, numbered.at(-1)?.number ?? 0);
  return present.length > 0 ? text : `removed ${text}`;
}

export function reviewMessage(comments: Comment[]): string {
  const parts = comments.map((comment) => {
    const quote = comment.lines.map(({ sign, text }) => sign + text.replace(/\r$/, "")).join("\n");
    return `${comment.path}, ${placeOf(comment)}:\n${fenced(quote, "diff")}\n${comment.text.trim()}`;
  });
  return ["Please address these comments on the changes.", ...parts].join("\n\n");
}
