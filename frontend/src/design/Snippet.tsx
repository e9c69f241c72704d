import type { ReactNode } from "react";
import { CopyButton } from "./CopyButton";

/** Text to be copied, under a caption. Children, if given, are that text in colour. */
export function Snippet({
  caption,
  text,
  children,
}: {
  caption: string;
  text: string;
  children?: ReactNode;
}) {
  return (
    <div className="panel text-left">
      <div className="flex items-center justify-between gap-2 pt-1 pr-1 pl-3 text-muted text-xs">
        <span className="wrap-anywhere">{caption}</span>
        <CopyButton text={text} label="Copy code" />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <pre tabIndex={0} className="overflow-x-auto px-3 pb-3 text-xs/5">
        <code>{children ?? text}</code>
      </pre>
    </div>
  );
}
