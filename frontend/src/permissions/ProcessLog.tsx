import { timestampDate } from "@bufbuild/protobuf/wkt";
import { useLayoutEffect, useRef } from "react";
import stripAnsi from "strip-ansi";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { useLive } from "../host/useLive";
import { processClient } from "./client";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** A plugin's starts, ends and stderr, as plain text. It follows the end, unless the user has scrolled away. */
export function ProcessLog({ project, holder }: { project: string; holder: string }) {
  const { answer, problem } = useLive((signal) => processClient.readLog({ project, holder }, { signal }));
  const view = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (answer && following.current) view.current?.scrollTo(0, view.current.scrollHeight);
  }, [answer]);

  if (problem) return <ProblemNotice problem={problem} />;
  if (!answer) return <Placeholder loading>Reading its log…</Placeholder>;
  if (answer.lines.length === 0) return <Placeholder>It hasn't run since Skep started.</Placeholder>;
  return (
    <div
      ref={view}
      role="log"
      aria-label="Log"
      aria-live="off"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < 8;
      }}
      className="panel max-h-[45dvh] overflow-y-auto px-3 py-2 text-xs/5"
    >
      {answer.lines.map(({ time, text, printed }, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines have no id, and no state
        <p key={i} className="flex gap-2.5">
          <span className="shrink-0 text-muted tabular-nums">
            {time && clock.format(timestampDate(time))}
          </span>
          <span
            className={`wrap-anywhere min-w-0 whitespace-pre-wrap ${printed ? "font-mono" : "font-medium"}`}
          >
            <Exact text={stripAnsi(text)} />
          </span>
        </p>
      ))}
    </div>
  );
}
