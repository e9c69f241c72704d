import { Plus, Undo2 } from "lucide-react";
import {
  Fragment,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useMemo,
  useRef,
  useState,
} from "react";
import { Button } from "../design/Button";
import type { Span } from "../markdown/highlight";
import { DiffRow, diffFont } from "../tools/DiffView";
import type { DiffLine } from "../tools/diff";
import { useColours } from "../tools/useColours";
import { CommentBox } from "./CommentBox";
import { saveComment } from "./comments";
import { type Comment, isSame, placeOf } from "./review";

type Props = {
  session: string;
  path: string;
  /** The file is there, so its lines open in the editor. */
  exists: boolean;
  lines: DiffLine[];
  /** How many of them to draw. */
  room: number;
  /** The function or the like that it lies in. */
  heading: string;
  comments: Comment[];
  /** Absent if it can't be reverted by itself. */
  onRevert?: (event: MouseEvent) => void;
  locked: string;
};

/** So many lines are coloured at a time. */
const piece = 200;

export function Hunk({ session, path, exists, lines, room, heading, comments, onRevert, locked }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState(() =>
    Math.max(
      0,
      lines.findIndex(({ sign }) => sign !== " "),
    ),
  );
  const [anchor, setAnchor] = useState<number>();
  const [begun, setBegun] = useState<{ id: string; at: number }>();
  const drawn = Math.min(room, lines.length);
  const pieces = useMemo(
    () =>
      Array.from({ length: Math.ceil(drawn / piece) }, (_, i) =>
        lines.slice(i * piece, Math.min(drawn, (i + 1) * piece)),
      ),
    [lines, drawn],
  );
  const placed = comments
    .map((comment) => ({ comment, end: lines.findIndex((line) => isSame(line, comment.lines.at(-1))) }))
    .filter(({ end }) => end >= 0);
  const focus = (at: number) => box.current?.querySelector<HTMLElement>(`[data-line="${at}"]`)?.focus();
  const between = (a: number, b: number) => lines.slice(Math.min(a, b), Math.max(a, b) + 1);

  /** With Shift, it stretches the comment that was begun last. */
  function comment(at: number, { shiftKey }: MouseEvent) {
    const stretched = shiftKey ? comments.find(({ id }) => id === begun?.id) : undefined;
    const from = stretched && begun ? begun.at : (anchor ?? at);
    const there = from === at ? placed.find(({ end }) => end === at)?.comment : undefined;
    const draft = stretched ?? { id: `${Date.now()} ${Math.random()}`, path, text: "" };
    if (!there) saveComment(session, { ...draft, lines: between(from, at) });
    setBegun({ id: (there ?? draft).id, at: from });
    setAnchor(undefined);
  }

  function press(at: number, event: KeyboardEvent) {
    const to = at + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0);
    if (event.key === "o" && !event.ctrlKey && !event.metaKey)
      event.currentTarget.closest("div")?.querySelector<HTMLElement>("[role=link]")?.click();
    if (to === at || to < 0 || to >= drawn) return;
    event.preventDefault();
    setAnchor(event.shiftKey ? (anchor ?? at) : undefined);
    focus(to);
  }

  const isMarked = (at: number) =>
    (anchor !== undefined && (at - anchor) * (at - cursor) <= 0) ||
    placed.some(({ comment, end }) => at <= end && at > end - comment.lines.length);
  const place = placeOf({ id: "", path, lines, text: "" });

  return (
    <div ref={box}>
      <div className="flex h-7 items-center gap-2 pr-1.5 pl-3 text-muted text-xs">
        <span className="shrink-0 first-letter:uppercase">{place}</span>
        <code className="flex-1 truncate">{heading}</code>
        {onRevert && (
          <Button
            aria-label={`Revert ${place} of ${path}`}
            title={locked || undefined}
            disabled={locked !== ""}
            onClick={onRevert}
            className="h-6! px-1.5! text-xs disabled:opacity-50"
          >
            <Undo2 className="size-3.5" />
            Revert
          </Button>
        )}
      </div>
      {pieces.map((some, p) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a diff's lines never move
        <Coloured key={p} lines={some} path={path}>
          {(line, i, spans) => {
            const at = p * piece + i;
            return (
              <Fragment key={at}>
                <DiffRow
                  line={line}
                  spans={spans}
                  path={exists ? path : undefined}
                  stop={false}
                  marked={isMarked(at)}
                >
                  <button
                    type="button"
                    data-line={at}
                    aria-label={`Comment on ${line.sign === "-" ? "removed " : ""}line ${line.number}`}
                    title="Comment. Shift+click another line for a range."
                    tabIndex={at === Math.min(cursor, drawn - 1) ? 0 : -1}
                    onFocus={() => setCursor(at)}
                    onPointerDown={() => setAnchor(undefined)}
                    onClick={(event) => comment(at, event)}
                    onKeyDown={(event) => press(at, event)}
                    className="absolute top-px left-1.5 flex size-4.5 scroll-my-12 items-center justify-center rounded-sm bg-ink text-page opacity-0 outline-offset-1 focus-visible:opacity-100 group-hover/line:opacity-100"
                  >
                    <Plus className="size-3" />
                  </button>
                </DiffRow>
                {placed.map(
                  ({ comment, end }) =>
                    end === at && (
                      <CommentBox
                        key={comment.id}
                        session={session}
                        comment={comment}
                        wanted={comment.id === begun?.id ? begun : undefined}
                        onLeave={() => focus(at)}
                      />
                    ),
                )}
              </Fragment>
            );
          }}
        </Coloured>
      ))}
    </div>
  );
}

type ColouredProps = {
  lines: DiffLine[];
  path: string;
  children: (line: DiffLine, i: number, spans?: Span[]) => ReactNode;
};

function Coloured({ lines, path, children }: ColouredProps) {
  const colours = useColours(lines, path);
  return <div className={diffFont}>{lines.map((line, i) => children(line, i, colours?.get(line)))}</div>;
}
