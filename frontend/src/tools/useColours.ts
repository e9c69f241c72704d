import { useEffect, useState } from "react";
import { highlightWhole, type Span } from "../markdown/highlight";
import type { DiffLine } from "./diff";

/** The extension, or the whole name of such as a Makefile. */
const languageOf = (path: string) => path.split(/[./]/).at(-1) ?? "";

/** Colours one version's lines together, so that a string or a comment may span them. */
async function colourSide(language: string, lines: DiffLine[], into: Map<DiffLine, Span[]>) {
  const spans = await highlightWhole(language, lines.map(({ text }) => text.replace(/\r$/, "")).join("\n"));
  const rows: Span[][] = [[]];
  for (const span of spans) {
    for (const [i, text] of span.text.split("\n").entries()) {
      if (i > 0) rows.push([]);
      if (text) rows.at(-1)?.push({ ...span, text });
    }
  }
  if (spans.length === 0 || rows.length !== lines.length) return;
  for (const [i, line] of lines.entries()) into.set(line, rows[i] ?? []);
}

/** The coloured spans of those lines that have any yet. */
export function useColours(lines: DiffLine[], path = "") {
  const [colours, setColours] = useState<ReadonlyMap<DiffLine, Span[]>>();
  useEffect(() => {
    if (!path) return;
    let wanted = true;
    const found = new Map<DiffLine, Span[]>();
    const without = (sign: string) => lines.filter((line) => line.sign !== sign);
    const sides = lines.some(({ sign }) => sign === "-") ? [without("+"), without("-")] : [lines];
    Promise.all(sides.map((side) => colourSide(languageOf(path), side, found))).then(
      () => wanted && found.size > 0 && setColours(found),
    );
    return () => {
      wanted = false;
    };
  }, [lines, path]);
  return colours;
}
