import { createCssVariablesTheme, createHighlighterCoreSync } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import { grammarOf } from "./grammars";
import type { Answer, Job, Span } from "./highlight";

const theme = createCssVariablesTheme({ variablePrefix: "--code-" });
// The content security policy forbids the default engine, which is WebAssembly.
const engine = createJavaScriptRegexEngine({ forgiving: true });
const shiki = createHighlighterCoreSync({ themes: [theme], langs: [], engine });

async function spansOf({ language, code }: Job): Promise<Span[]> {
  const grammar = grammarOf(language);
  if (!grammar) return [];
  if (!shiki.getLoadedLanguages().includes(grammar.name)) await shiki.loadLanguage(grammar.load);
  // The default time limit counts compiling the grammar, and so leaves first lines plain on a busy machine.
  const options = { lang: grammar.name, theme, tokenizeTimeLimit: 5000, tokenizeMaxLineLength: 2000 };
  return shiki
    .codeToTokensBase(code, options)
    .flatMap((line, i) => [
      ...(i > 0 ? [{ text: "\n" }] : []),
      ...line.map(({ content, color }) => ({ text: content, color })),
    ]);
}

self.onmessage = async ({ data }: MessageEvent<Job>) => {
  postMessage({ id: data.id, spans: await spansOf(data).catch(() => []) } satisfies Answer);
};
