import { memo, useDeferredValue, useMemo } from "react";
import { ErrorBoundary } from "react-error-boundary";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { blocksOf } from "./blocks";
import { CodeBlock } from "./CodeBlock";
import { Link } from "./Link";
import "./markdown.css";

// A model's text is untrusted: HTML shows as text, and an image is only a link to it.
const components: Components = {
  a: ({ href, children }) => <Link href={href}>{children}</Link>,
  img: ({ src, alt }) => <Link href={src}>{alt ? `Image: ${alt}` : "Image"}</Link>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label="Done" />,
  pre: ({ node }) => {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const language = String(code.properties.className ?? "").replace("language-", "");
    const text = code.children[0]?.type === "text" ? code.children[0].value : "";
    return <CodeBlock language={language} code={text.replace(/\n$/, "")} />;
  },
};

const Block = memo(function Block({ source }: { source: string }) {
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
      {source}
    </ReactMarkdown>
  );
});

type Props = { text: string; streaming: boolean };

function Blocks({ text, streaming }: Props) {
  // Parsing yields to typing.
  const shown = useDeferredValue(text);
  const blocks = useMemo(() => blocksOf(shown, streaming), [shown, streaming]);
  // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
  return blocks.map((source, i) => <Block key={i} source={source} />);
}

export function Markdown(props: Props) {
  return (
    <div className="markdown">
      {/* Deep enough nesting overflows the parser's stack. */}
      <ErrorBoundary fallback={<p className="whitespace-pre-wrap">{props.text}</p>}>
        <Blocks {...props} />
      </ErrorBoundary>
    </div>
  );
}
