/** A path as a message names it. */
export const mentionOf = (path: string) => (/[\s，。、；！？]/.test(path) ? `@"${path}"` : `@${path}`);

/** The mention that is being typed just before the caret: where it starts and ends, and its path so far. */
export function mentionAt(text: string, caret: number) {
  const line = text.slice(Math.max(0, caret - 300), caret);
  const found = /(?<=^|[\s(])@(?:"([^"\n]*)|([^\s"]*))$/.exec(line);
  if (!found) return undefined;
  const rest = /^\S*/.exec(text.slice(caret, caret + 300))?.[0] ?? "";
  return { start: caret - found[0].length, end: caret + rest.length, typed: found[1] ?? found[2] ?? "" };
}
