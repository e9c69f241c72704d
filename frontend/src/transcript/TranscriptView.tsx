import { ArrowDown } from "lucide-react";
import { useMemo } from "react";
import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { useAction } from "../host/useAction";
import { Waiting } from "../questions/Waiting";
import { useOnVisit } from "../sessions/store";
import { loadEarlier } from "./follow";
import { Progress } from "./Progress";
import { RowView } from "./RowView";
import { type Row, replyRows, rowsOf } from "./rows";
import { useTranscript } from "./store";
import { useScroll } from "./useScroll";

export default function TranscriptView() {
  const first = useTranscript(({ nodes }) => nodes[0]);
  const { scroller, away, toBottom } = useScroll(first?.id);
  useOnVisit(toBottom);

  return (
    <div className="relative min-h-0 flex-1">
      <section
        ref={scroller}
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
        className="relative h-full overflow-y-auto -outline-offset-2 [overflow-anchor:none] [scrollbar-gutter:stable_both-edges]"
      >
        <div className="column pt-6 pb-3">
          {Boolean(first?.parent) && <Earlier />}
          <Rows />
          <Progress />
        </div>
      </section>
      <div className="absolute bottom-3 left-1/2 flex -translate-x-1/2 gap-1.5">
        {away && (
          <Button look="outline" label="Jump to the latest" onClick={toBottom} className="shadow-raised">
            <ArrowDown />
          </Button>
        )}
        <Waiting />
      </div>
    </div>
  );
}

const draw = (row: Row) => <RowView key={row.id} {...row} />;

function Rows() {
  const nodes = useTranscript((transcript) => transcript.nodes);
  const state = useTranscript((transcript) => transcript.state);
  const reply = useTranscript((transcript) => transcript.reply);
  const committed = useMemo(() => rowsOf(nodes, state).map(draw), [nodes, state]);
  // One list, so that a reply keeps its elements, and the user's selection, when it is committed.
  return [...committed, ...replyRows(nodes, reply).map(draw)];
}

function Earlier() {
  const { act, busy, problem } = useAction();
  return (
    <div className="mb-4 space-y-2 text-center">
      <Button look="outline" aria-busy={busy} onClick={() => act(loadEarlier)}>
        Show earlier messages
      </Button>
      {problem && <ProblemNotice problem={problem} />}
    </div>
  );
}
