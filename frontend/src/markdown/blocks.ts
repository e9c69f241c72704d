import { Lexer } from "marked";
import remend from "remend";

/** Splits Markdown at its top level, so that a stream redraws only its last block. */
export function blocksOf(text: string, streaming: boolean): string[] {
  const lexer = new Lexer();
  // Blocks alone: reading what is inside them would be most of the cost.
  const tokens = lexer.blockTokens(text.replace(/\r\n?/g, "\n"));
  // A reference must stay with its definition.
  if (Object.keys(lexer.tokens.links).length > 0) return [text];
  const blocks = tokens.filter(({ type }) => type !== "space");
  return blocks.map(({ type, raw }, i) =>
    streaming && i === blocks.length - 1 && type !== "code"
      ? remend(raw, { linkMode: "text-only", katex: false })
      : raw,
  );
}
