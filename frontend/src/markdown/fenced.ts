/** Puts text in a code block that nothing in it can close. */
export function fenced(text: string, language = ""): string {
  const fence = (text.match(/`+/g) ?? []).reduce(
    (most, run) => (run.length < most.length ? most : `${run}\``),
    "```",
  );
  return `${fence}${language}\n${text}\n${fence}`;
}
