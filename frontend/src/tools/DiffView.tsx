import { type ReactNode, useMemo, useState } from "react";
import { FileLink } from "../editor/FileLink";
import type { Span } from "../markdown/highlight";
import { count } from "../sessions/summary";
import type { DiffLine } from "./diff";
import { ShowAll } from "./ShowAll";
import { useColours } from "./useColours";

const preview = 20;

/** The most that is drawn of one line. */
const longest = 2000;

const washes: Record<string, string> = { "+": "bg-good-wash", "-": "bg-bad-wash", "@": "bg-hover" };
const inks: Record<string, string> = { "+": "text-good", "-": "text-bad" };

const gutter = "w-11 shrink-0 select-none self-start text-right text-muted";

export const diffFont = "font-mono text-xs/5 [font-variant-ligatures:none] [tab-size:4]";

/** With a `path`, the code is in colour, and a line's number opens the file there. */
export function DiffView({ lines, path }: { lines: DiffLine[]; path?: string }) {
  const [all, setAll] = useState(false);
  const shown = useMemo(() => (all ? lines : lines.slice(0, preview)), [all, lines]);
  const colours = useColours(shown, path);
  return (
    <div>
      <div className={`py-1.5 ${diffFont}`}>
        {shown.map((line, i) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a diff's lines never move
          <DiffRow key={i} line={line} spans={colours?.get(line)} path={path} stop={!lines[i - 1]?.now} />
        ))}
      </div>
      {!all && lines.length > preview && <ShowAll onClick={() => setAll(true)} />}
    </div>
  );
}

type RowProps = {
  line: DiffLine;
  spans?: Span[];
  path?: string;
  /** The keyboard stops at its number, as it does once in each hunk. */
  stop: boolean;
  marked?: boolean;
  /** A control that lies over the sign. */
  children?: ReactNode;
};

export function DiffRow({
  line: { sign, text, number, now, unended },
  spans,
  path,
  stop,
  marked,
  children,
}: RowProps) {
  return (
    <div
      className={`group/line flex pr-3 ${washes[sign] ?? ""} ${marked ? "shadow-[inset_3px_0_var(--color-accent)]" : ""}`}
    >
      {path && now ? (
        <FileLink path={path} line={now} tabIndex={stop ? 0 : -1} className={gutter}>
          {number}
        </FileLink>
      ) : (
        <span className={gutter}>{number ?? "⋯"}</span>
      )}
      <span className={`relative w-7 shrink-0 select-none text-center ${inks[sign] ?? ""}`}>
        {sign in inks && sign}
        {children}
      </span>
      <span className="wrap-anywhere min-w-0 whitespace-pre-wrap">
        {spans && text.length <= longest
          ? spans.map(({ text, color }, i) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: spans have no state
              <span key={i} style={{ color }}>
                {text}
              </span>
            ))
          : text.slice(0, longest)}
        {text.length > longest && (
          <i className="text-muted"> and {count(text.length - longest)} more characters</i>
        )}
        {unended && <i className="select-none text-muted"> (no newline at the end)</i>}
      </span>
    </div>
  );
}

export function DiffSize({ lines }: { lines: DiffLine[] }) {
  const signed = (sign: string) => lines.filter((line) => line.sign === sign).length;
  return <LineCounts added={signed("+")} removed={signed("-")} />;
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="shrink-0 font-mono text-xs">
      <span className="text-good">+{count(added)}</span> <span className="text-bad">−{count(removed)}</span>
    </span>
  );
}
