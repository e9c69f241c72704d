import { Citing } from "../markdown/Link";
import { Markdown } from "../markdown/Markdown";

/** What `fetch` gave. Like a reply's Markdown, it loads nothing. */
export function PageView({ text }: { text: string }) {
  return (
    <section
      aria-label="The page"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it must scroll by keyboard
      tabIndex={0}
      className="max-h-80 overflow-y-auto px-3 py-2"
    >
      <Citing value={false}>
        <Markdown text={text} streaming={false} />
      </Citing>
    </section>
  );
}
