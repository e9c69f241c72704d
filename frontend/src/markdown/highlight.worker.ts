import { createCssVariablesTheme, createHighlighterCoreSync, type GrammarState } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import { grammarOf } from "./grammars";
import type { Job, Request, Span } from "./highlight";

const theme = createCssVariablesTheme({ variablePrefix: "--code-" });
// The content security policy forbids the default engine, which is WebAssembly.
const engine = createJavaScriptRegexEngine({ forgiving: true });
const shiki = createHighlighterCoreSync({ themes: [theme], langs: [], engine });

/** For each block, the grammar's state at the end of each piece, which may be within a comment or a string. */
const states = new Map<string, (GrammarState | undefined)[]>();

async function spansOf({ block, index, language, code }: Job): Promise<Span[]> {
  const grammar = grammarOf(language);
  if (!grammar) return [];
  if (!shiki.getLoadedLanguages().includes(grammar.name)) await shiki.loadLanguage(grammar.load);
  const ends = states.get(block) ?? [];
  const lines = shiki.codeToTokensBase(code.replace(/\n$/, ""), {
    lang: grammar.name,
    theme: theme.name,
    grammarState: ends[index - 1],
    // The default time limit counts compiling the grammar, and so leaves first lines plain on a busy machine.
    tokenizeTimeLimit: 5000,
    tokenizeMaxLineLength: 2000,
  });
  ends[index] = shiki.getLastGrammarState(lines);
  states.set(block, ends);

  // Each span is an element, so blanks and neighbours of one colour share one.
  const spans: Span[] = [];
  function add(text: string, color?: string) {
    const last = spans.at(-1);
    if (last && (last.color === color || !text.trim())) last.text += text;
    else spans.push({ text, color });
  }
  lines.forEach((line, i) => {
    for (const { content, color } of line) add(content, color === theme.fg ? undefined : color);
    if (i < lines.length - 1 || code.endsWith("\n")) add("\n");
  });
  return spans;
}

let turn = Promise.resolve();

self.onmessage = ({ data }: MessageEvent<Request>) => {
  turn = turn.then(async () => {
    if ("forget" in data) states.delete(data.forget);
    else postMessage(await spansOf(data).catch(() => []));
  });
};
