import { memo, useMemo, useRef } from "react";
import { ErrorBoundary } from "react-error-boundary";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { type Block, type Split, split } from "./blocks";
import { CodeBlock } from "./CodeBlock";
import { footnotes } from "./footnotes";
import { Code, Link } from "./Link";
import "./markdown.css";

// A model's text is untrusted: HTML shows as text, and an image is only a link to it.
const components: Components = {
  a: ({ href, children }) => <Link href={href}>{children}</Link>,
  code: ({ children }) => <Code text={String(children ?? "")} />,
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

const BlockView = memo(function BlockView({ text, language, continues }: Block) {
  if (language !== undefined) return <CodeBlock language={language} code={text} />;
  const drawn = (
    // Link judges each address. The default would take the name in sum.sh:3 for a scheme.
    <ReactMarkdown remarkPlugins={[remarkGfm, footnotes]} components={components} urlTransform={(url) => url}>
      {text}
    </ReactMarkdown>
  );
  return continues ? <div className="continues">{drawn}</div> : drawn;
});

type Props = { text: string; streaming: boolean };

function Blocks({ text, streaming }: Props) {
  // Only a cache: the blocks are the same without it.
  const last = useRef<Split>(undefined);
  const { blocks } = useMemo(() => {
    last.current = split(text, streaming, last.current);
    return last.current;
  }, [text, streaming]);
  // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
  return blocks.map((block, i) => <BlockView key={i} {...block} />);
}

export function Markdown(props: Props) {
  return (
    <div className="markdown">
      {/* Deep enough nesting overflows the parser's stack. */}
      <ErrorBoundary fallback={<p className="whitespace-pre-wrap">{props.text}</p>}>
        <Blocks {...props} />
      </ErrorBoundary>
      {/* WebKit restyles all of a last child when another follows it, so no block is ever the last. */}
      <span hidden />
    </div>
  );
}
