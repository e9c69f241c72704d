import { ArrowDown, Eye } from "lucide-react";
import { type ReactNode, type Ref, useCallback, useEffect, useMemo, useRef } from "react";
import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import type { Branch, Node, RunState } from "../gen/sdk/pb/session_pb";
import { useAction } from "../host/useAction";
import { Waiting } from "../questions/Waiting";
import { useOnVisit, useSessions } from "../sessions/store";
import { attempt } from "../shell/receipt";
import { leaveFor } from "../tree/travel";
import { BranchSwitch, useBranches } from "./BranchSwitch";
import { extendExcerpt, showLatest, useSought } from "./excerpt";
import { type Fork, forksOf } from "./forks";
import { Progress } from "./Progress";
import { RowView } from "./RowView";
import { type Row, replyRows, rowAt, rowsOf } from "./rows";
import { extendShown, readAbove, showEnd, useShown } from "./shown";
import { useRunning, useTranscript } from "./store";
import type { Stretch } from "./stretch";
import { headOf } from "./transcript";
import { seek, useScroll } from "./useScroll";

export default function TranscriptView() {
  const excerpt = useSought((sought) => sought.excerpt);
  return excerpt ? <Excerpt {...excerpt} /> : <Path />;
}

/** The path to the head, as it grows. */
function Path() {
  const loaded = useTranscript(({ session }) => session !== "");
  const first = useShown(({ nodes }) => nodes[0]);
  const above = useShown((shown) => shown.above);
  const more = useShown((shown) => shown.more);
  const { scroller, away, toBottom } = useScroll(above, !more);
  useEffect(() => readAbove(away), [away]);
  const toLatest = useCallback(() => {
    showEnd();
    toBottom();
  }, [toBottom]);
  useOnVisit(toLatest);
  // Another path is read from its end, whoever moved the head.
  useEffect(
    () =>
      useTranscript.subscribe((now, before) => {
        if (now.moves === before.moves || now.session !== before.session || !headOf(before)) return;
        showLatest();
        toBottom();
      }),
    [toBottom],
  );
  return (
    <div className="relative min-h-0 flex-1">
      <Scroller ref={scroller}>
        {above > 0 && <More text="Show earlier messages" load={() => extendShown("earlier")} />}
        {!first && (
          <Placeholder loading={!loaded}>
            {loaded ? "This is the very start of the session." : "Opening"}
          </Placeholder>
        )}
        <LiveRows />
        {more ? <More text="Show later messages" load={() => extendShown("later")} /> : <Progress />}
      </Scroller>
      <div className="absolute bottom-3 left-1/2 flex -translate-x-1/2 gap-1.5">
        {away && (
          <Button look="outline" label="Jump to the latest" onClick={toLatest} className="shadow-raised">
            <ArrowDown />
          </Button>
        )}
        <Waiting reach={more ? toLatest : undefined} />
      </div>
    </div>
  );
}

/** Another part of the tree, to be read. */
function Excerpt({ nodes, above, more }: Stretch) {
  const session = useSessions((state) => state.open);
  const running = useRunning();
  const { scroller } = useScroll(above, false);
  const asking = useTranscript(({ questions }) => questions.length > 0);
  const rows = useRows(nodes);
  const end = nodes.at(-1)?.id ?? 0;
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div
        role="status"
        className="flex items-center gap-2 border-accent/20 border-b bg-accent-wash py-1.5 pr-2 pl-5"
      >
        <Eye className="size-3.5 text-accent" />
        <span className="min-w-0 flex-1">
          {asking ? "The run waits for your answer." : "This is another part of the tree."}
        </span>
        {!more && !running && (
          <Button className="shrink-0" onClick={() => attempt(() => leaveFor({ session, node: end }))}>
            Go on from its end
          </Button>
        )}
        <Button look="outline" className="shrink-0" onClick={showLatest}>
          Back to the latest
        </Button>
      </div>
      <Scroller ref={scroller}>
        {above > 0 && <More text="Show earlier messages" load={() => extendExcerpt("earlier")} />}
        {rows}
        {more && <More text="Show later messages" load={() => extendExcerpt("later")} />}
      </Scroller>
    </div>
  );
}

function Scroller({ ref, children }: { ref: Ref<HTMLElement>; children: ReactNode }) {
  return (
    <section
      ref={ref}
      aria-label="Transcript"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
      tabIndex={0}
      className="relative h-full overflow-y-auto -outline-offset-2 [overflow-anchor:none] [scrollbar-gutter:stable_both-edges]"
    >
      <div className="column pt-6 pb-3 [&>:first-child>*]:mt-0">{children}</div>
    </section>
  );
}

function LiveRows() {
  const { nodes, more } = useShown();
  const state = useTranscript((transcript) => (more ? undefined : transcript.state));
  const reply = useTranscript((transcript) => (more ? undefined : transcript.reply));
  const rows = useRows(nodes, state, useBranches());
  // One list, so that a reply keeps its elements, and the user's selection, when it is committed.
  return [...rows, ...(reply ? replyRows(nodes, reply) : []).map((row) => draw(row))];
}

function useRows(nodes: Node[], state?: RunState, branches?: Branch[]) {
  const target = useSought((sought) => sought.target);
  return useMemo(() => {
    const rows = rowsOf(nodes, state);
    const sought = target && target.node <= headOf({ nodes }) && rowAt(rows, target.node);
    const forks = new Map(
      [...forksOf(nodes, branches ?? [])].map(([node, fork]) => [rowAt(rows, node), fork]),
    );
    return rows.map((row) => draw(row, row === sought ? target : undefined, forks.get(row)));
  }, [nodes, state, target, branches]);
}

const draw = (row: Row, sought?: object, fork?: Fork) => (
  <Place key={row.id} sought={sought}>
    <RowView {...row} />
    {fork && (
      <BranchSwitch fork={fork} className={["user", "slash"].includes(row.kind) ? "-mt-7 ml-auto" : ""} />
    )}
  </Place>
);

/** A row's place, which scrolls into view each time that it is sought. */
function Place({ sought, children }: { sought?: object; children: ReactNode }) {
  const place = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (sought && place.current) seek(place.current);
  }, [sought]);
  return (
    <div
      ref={place}
      data-row
      aria-current={sought && "location"}
      className={sought && "scroll-mt-20 rounded-sm bg-accent-wash ring-6 ring-accent-wash"}
    >
      {children}
    </div>
  );
}

function More({ text, load }: { text: string; load: () => Promise<void> }) {
  const { act, busy, problem } = useAction();
  return (
    <div className="mb-4 space-y-2 text-center">
      <Button look="outline" aria-busy={busy} onClick={() => act(load)}>
        {text}
      </Button>
      {problem && <ProblemNotice problem={problem} />}
    </div>
  );
}
