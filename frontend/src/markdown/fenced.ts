/** Puts text in a code block that nothing in it can close. */
export function fenced(text: string, language = ""): string {
  const fence = (text.match(/`+/g) ?? []).reduce(
    (most, run) => (run.length < most.length ? most : `${run}\``),
    "```",
  );
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Cuts text into its code blocks, which have a language, and what lies between. The last may be unclosed. */
export function unfenced(text: string): { text: string; language?: string }[] {
  const cut = text.split(/(?:^|\n)(`{3,})(\w*)\n(.*?)(?:\n\1(?=\n|$)|$)/s);
  return cut.flatMap((piece, i) => {
    if (i % 4 === 3) return [{ text: piece, language: cut[i - 1] }];
    return i % 4 === 0 && piece.trim() ? [{ text: piece.trim() }] : [];
  });
}
