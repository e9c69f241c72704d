import { Brain, CirclePause, CircleStop, type LucideIcon, Scissors, ShieldAlert, Undo2 } from "lucide-react";
import { memo } from "react";
import { restoreDraft } from "../composer/drafts";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Disclosure } from "../design/Disclosure";
import { Notice, ProblemNotice } from "../design/Notice";
import { type Error as Problem, StopReason } from "../gen/sdk/pb/message_pb";
import { RunState } from "../gen/sdk/pb/session_pb";
import { Markdown } from "../markdown/Markdown";
import { CallView } from "../tools/CallView";
import type { Row } from "./rows";
import { latestTranscript } from "./store";

const bubble = "wrap-anywhere max-w-[85%] whitespace-pre-wrap rounded-2xl px-4 py-2 text-base";

export const RowView = memo(function RowView(row: Row) {
  switch (row.kind) {
    case "user":
      return <p className={`${bubble} mt-7 mb-5 ml-auto w-fit bg-hover first:mt-0`}>{row.text}</p>;
    case "unsent":
      return <Unsent text={row.text} />;
    case "notice":
      return (
        <div className="my-3">
          <Notice tone="caution" icon={ShieldAlert} title={row.text} />
        </div>
      );
    case "text":
      return (
        <div className="my-3">
          <Markdown text={row.text} streaming={row.streaming} />
        </div>
      );
    case "thinking":
      return <Thinking text={row.text} streaming={row.streaming} />;
    case "call":
      return <CallView call={row.call} result={row.result} streaming={row.streaming} />;
    case "cut":
      return (
        <Mark
          icon={Scissors}
          text={
            row.reason === StopReason.LENGTH ? "Cut off at the model's output limit" : "The reply broke off"
          }
        />
      );
    case "end":
      return <End state={row.state} problem={row.problem} />;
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
        {text.trim()}
      </p>
    </Disclosure>
  );
}

function End({ state, problem }: { state: RunState; problem?: Problem }) {
  if (state === RunState.STOPPED) return <Mark icon={CircleStop} text="Stopped" />;
  return (
    <div className="my-3">
      {problem ? (
        <ProblemNotice problem={problem} />
      ) : (
        <Notice tone="caution" icon={CirclePause} title="This run was interrupted.">
          Skep quit before it finished. Every finished step is saved: send a message to carry on.
        </Notice>
      )}
    </div>
  );
}

function Mark({ icon: Icon, text }: { icon: LucideIcon; text: string }) {
  return (
    <p className="my-3 flex items-center gap-2 text-muted after:h-px after:flex-1 after:bg-line">
      <Icon className="size-3.5" />
      {text}
    </p>
  );
}

function Unsent({ text }: { text: string }) {
  function restore() {
    restoreDraft(latestTranscript().session, text);
    focusMessageField();
  }
  return (
    <div className="my-3 flex flex-col items-end gap-1 text-muted">
      <p className={`${bubble} border border-edge border-dashed`}>{text}</p>
      <div className="flex items-center gap-1">
        <span>Not sent</span>
        <Button onClick={restore}>
          <Undo2 className="size-3.5" />
          Put back in the composer
        </Button>
      </div>
    </div>
  );
}
