// Controls, zero-width and direction marks, and every space but the plain one.
const hidden = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Splits text so that each odd piece names a character that would not show, such as "U+202E". */
export function splitHidden(text: string): string[] {
  const name = (character: string) =>
    `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(hidden).map((piece, i) => (i % 2 ? name(piece) : piece));
}
