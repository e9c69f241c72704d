import { Lexer, type Token, type Tokens } from "marked";
import remend from "remend";

/** A piece of Markdown that can be drawn alone. With a `language`, its text is code. */
export type Block = { text: string; language?: string; continues?: boolean };

/** A text, in blocks. What comes before `settled` can't change as it grows. */
export type Split = {
  text: string;
  blocks: Block[];
  settled: { length: number; blocks: Block[]; definitions: Tokens.Def[] };
};

const unsplit: Split = { text: "", blocks: [], settled: { length: 0, blocks: [], definitions: [] } };

/** A longer list is drawn in pieces. */
const itemsInBlock = 12;

/** Splits Markdown at its top level. Given how its start was split, it reads only the last blocks again. */
export function split(source: string, streaming: boolean, before = unsplit): Split {
  const text = source.replace(/\r\n?/g, "\n");
  let { settled } = text.startsWith(before.text) ? before : unsplit;
  const tail = text.slice(settled.length);
  // Blocks alone: reading what is inside them would be most of the cost.
  const tokens = new Lexer().blockTokens(tail);
  // The next letters may yet join the last block to the one before, as "2" does once it is "2. Item".
  const open = Math.max(0, tokens.slice(0, tokens.findLastIndex(isSolid)).findLastIndex(isSolid));
  const ended = tokens.slice(0, open);
  const read = ended.map(({ raw }) => raw).join("");
  // The lexer leaves some text out of its tokens, such as a repeated definition.
  if (tail.startsWith(read)) {
    tokens.splice(0, open);
    settled = {
      length: settled.length + read.length,
      blocks: [...settled.blocks, ...ended.flatMap(blocksOf)],
      definitions: [...settled.definitions, ...ended.filter(isDefinition)],
    };
  }
  const rest = tokens.flatMap(blocksOf);
  const last = rest.at(-1);
  if (streaming && last && last.language === undefined)
    last.text = remend(last.text, { linkMode: "text-only", katex: false });
  const definitions = [...settled.definitions, ...tokens.filter(isDefinition)];
  const blocks = [...settled.blocks, ...rest].map((block) => withDefinitions(block, definitions));
  return { text, blocks, settled };
}

const isSolid = ({ type }: Token) => type !== "space";

/** The lexer takes a footnote of one word for a definition. */
const isDefinition = (token: Token): token is Tokens.Def =>
  token.type === "def" && !token.tag.startsWith("^");

function blocksOf(token: Token): Block[] {
  if (token.type === "code") return [{ text: token.text, language: token.lang?.split(/\s/)[0] ?? "" }];
  if (token.type === "list" && token.items.length > itemsInBlock) return piecesOf(token as Tokens.List);
  return isSolid(token) && !isDefinition(token) ? [{ text: token.raw }] : [];
}

function piecesOf({ items, start }: Tokens.List): Block[] {
  return Array.from({ length: Math.ceil(items.length / itemsInBlock) }, (_, i) => {
    const first = i * itemsInBlock;
    const text = items
      .slice(first, first + itemsInBlock)
      .map(({ raw }) => raw.trimEnd())
      .join("\n");
    // A list counts from its first number, whatever the others say.
    return { text: text.replace(/^( *)\d+/, `$1${Number(start) + first}`), continues: i > 0 };
  });
}

/** A reference needs its definition beside it. */
function withDefinitions(block: Block, definitions: Tokens.Def[]): Block {
  if (definitions.length === 0 || block.language !== undefined || !block.text.includes("]")) return block;
  const words = block.text.toLowerCase().replace(/\s+/g, " ");
  const used = definitions.filter(({ tag }) => words.includes(`[${tag}]`));
  return { ...block, text: [block.text, ...used.map(({ raw }) => raw)].join("\n\n") };
}
