import { parsePatch } from "diff";

/** `sign` is " ", "+" or "-", or "@" for the gap between two hunks. `now` is where it is, or was, in the new file. */
export type DiffLine = { sign: string; text: string; number?: number; now?: number; unended?: boolean };

/** The numbered lines of a unified diff. There are none if it can't be read. */
export function diffLines(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  for (const hunk of hunksOf(diff)) {
    if (lines.length > 0) lines.push({ sign: "@", text: "" });
    let { oldStart: before, newStart: after } = hunk;
    for (const line of hunk.lines) {
      const [sign = " ", text] = [line[0], line.slice(1)];
      if (sign === "\\") {
        const last = lines.at(-1);
        if (last && last.sign !== " ") last.unended = true;
        continue;
      }
      lines.push({ sign, text, number: sign === "-" ? before : after, now: after });
      if (sign !== "+") before++;
      if (sign !== "-") after++;
    }
  }
  return lines;
}

function hunksOf(diff: string) {
  try {
    return parsePatch(diff).flatMap((file) => file.hunks);
  } catch {
    return [];
  }
}
