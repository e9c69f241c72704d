const linesInPiece = 24;

/** Cuts text after every so many lines. Drawn as blocks, those that are full are never laid out again. */
export function inPieces(text: string): string[] {
  return text.match(new RegExp(`(?:[^\\n]*\\n){${linesInPiece}}|[^]+`, "g")) ?? [];
}
