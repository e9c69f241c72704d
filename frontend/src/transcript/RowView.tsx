import { Bandage, Brain, FoldVertical, Info, RefreshCw, Scissors, ShieldAlert } from "lucide-react";
import { memo } from "react";
import { TurnChanges } from "../changes/TurnChanges";
import { CopyButton } from "../design/CopyButton";
import { Disclosure } from "../design/Disclosure";
import { Notice } from "../design/Notice";
import { Rule } from "../design/Rule";
import { StopReason } from "../gen/sdk/pb/message_pb";
import { inPieces } from "../markdown/lines";
import { Markdown } from "../markdown/Markdown";
import { CallView } from "../tools/CallView";
import { Aside, CompactionView, PinView, SummaryView } from "./Memory";
import { PluginNoticeView, RevisionView, SentView, TurnView } from "./Plugins";
import { RunEnd } from "./RunEnd";
import type { Row } from "./rows";
import { Command, Unsent, UserMessage } from "./UserMessage";

export const RowView = memo(function RowView(row: Row) {
  switch (row.kind) {
    case "user":
      return <UserMessage node={row.node} message={row.message} />;
    case "slash":
      return <Command node={row.node} call={row.call} />;
    case "sent":
      return <SentView plugin={row.plugin} text={row.text} />;
    case "turn":
      return <TurnView turn={row.turn} seat={row.seat} />;
    case "pluginNotice":
      return <PluginNoticeView notice={row.notice} />;
    case "revision":
      return <RevisionView revision={row.revision} />;
    case "unsent":
      return <Unsent message={row.message} />;
    case "notice":
      return (
        <div className="my-3">
          {row.text.startsWith("Sandbox: ") ? (
            <Notice tone="caution" icon={ShieldAlert} title={row.text} />
          ) : (
            <Notice tone="plain" icon={Info} title={row.text} />
          )}
        </div>
      );
    case "compacting":
    case "retrying":
      return (
        <Rule
          icon={row.kind === "retrying" ? RefreshCw : FoldVertical}
          text={row.text.replace("Compacting,", "Asked to compact,").replace(/\.$/, "")}
        />
      );
    case "repair":
      return (
        <div className="my-3">
          <Notice tone="plain" icon={Bandage} title={row.text} />
        </div>
      );
    case "text":
      return (
        <div className={`group/message relative mt-3 ${row.final ? "mb-7" : "mb-3"}`}>
          <Markdown text={row.text} streaming={row.streaming} />
          {/* Always there, or WebKit would restyle the whole reply when it came. */}
          <div className="message-actions -left-1.5">
            {row.final && <CopyButton text={row.text} label="Copy the reply" />}
          </div>
        </div>
      );
    case "thinking":
      return <Thinking text={row.text} streaming={row.streaming} />;
    case "call":
      return <CallView {...row} />;
    case "compaction":
      return <CompactionView compaction={row.compaction} />;
    case "boundary":
      return <Rule icon={FoldVertical} text="The model has only a digest of what is above" />;
    case "summary":
      return <SummaryView summary={row.summary} />;
    case "pin":
    case "unpin":
      return <PinView text={row.text} pinned={row.kind === "pin"} />;
    case "aside":
      return <Aside text={row.text} />;
    case "cut":
      return (
        <Rule
          icon={Scissors}
          text={
            row.reason === StopReason.LENGTH ? "Cut off at the model's output limit" : "The reply broke off"
          }
        />
      );
    case "changed":
      return <TurnChanges node={row.node} />;
    case "end":
      return (
        <div className="my-3">
          <RunEnd node={row.node} state={row.state} problem={row.problem} latest={row.latest} />
        </div>
      );
  }
});

function Thinking({ text, streaming }: { text: string; streaming: boolean }) {
  return (
    <Disclosure
      suggested={streaming}
      summary={
        <>
          <Brain className="size-3.5" />
          {streaming ? "Thinking" : "Thought"}
        </>
      }
    >
      <p className="wrap-anywhere ml-1.5 whitespace-pre-wrap border-line border-l pl-4 text-muted">
        {inPieces(text.trim()).map((piece, i) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: pieces are only ever added at the end
          <span key={i} className="block">
            {piece}
          </span>
        ))}
      </p>
    </Disclosure>
  );
}
