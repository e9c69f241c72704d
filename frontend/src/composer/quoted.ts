import { fenced } from "../markdown/fenced";

/** One with no name is text that Skep or a pipe gave, such as comments on a diff. */
export type TextFile = { name: string; text: string };

export const nameOf = ({ name }: TextFile) => name || "Quoted text";

/** The files as the model gets them. */
export const quoted = (files: TextFile[]) =>
  files
    .map(({ name, text }) => (name ? `Attached file ${name}:\n${fenced(text.replace(/\r?\n$/, ""))}` : text))
    .join("\n\n");

/** The reverse of `quoted`. */
export function unquoted(literal: string): TextFile[] {
  const cut = literal.split(/(?:^|\n\n)Attached file ([^\n]+):\n(`{3,})\n(.*?)(?:\n\2(?=\n\n|$)|$)/s);
  return cut.flatMap((text, i) => {
    if (i % 4 === 3) return [{ name: cut[i - 2] ?? "", text: `${text}\n` }];
    return i % 4 === 0 && text ? [{ name: "", text: i > 0 ? text.slice(2) : text }] : [];
  });
}
