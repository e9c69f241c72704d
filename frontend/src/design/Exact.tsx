import { splitHidden } from "./hidden";

/** Text that a decision rests on, with nothing in it hidden or reordered by a control character. */
export function Exact({ text }: { text: string }) {
  return splitHidden(text).map((piece, i) =>
    i % 2 ? (
      <mark
        // biome-ignore lint/suspicious/noArrayIndexKey: the pieces never move
        key={i}
        title="A hidden character"
        className="mx-px rounded-sm bg-bad px-1 font-mono text-page text-xs"
      >
        {piece}
      </mark>
    ) : (
      piece
    ),
  );
}

export function ExactBlock({ text, className = "" }: { text: string; className?: string }) {
  return (
    <pre className={`wrap-anywhere min-w-0 whitespace-break-spaces px-3 py-2 text-xs/5 ${className}`}>
      <Exact text={text} />
    </pre>
  );
}
