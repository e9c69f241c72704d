import { CirclePause, CircleStop } from "lucide-react";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Notice } from "../design/Notice";
import { Rule } from "../design/Rule";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { RunState } from "../gen/sdk/pb/session_pb";
import { mark } from "../sessions/mark";
import { attempt } from "../shell/receipt";
import { Failure } from "./Failure";
import { Paused } from "./Paused";
import { latestTranscript, useTranscript } from "./store";

type Props = { node: number; state: RunState; problem?: Problem; latest: boolean };

/** How a run ended, if that wasn't well. */
export function RunEnd({ node, state, problem, latest }: Props) {
  const marked = useTranscript((transcript) => latest && transcript.state === RunState.INTERRUPTED);
  if (state === RunState.STOPPED) return <Rule icon={CircleStop} text="Stopped" />;
  if (problem && state === RunState.PAUSED) return <Paused reason={problem} latest={latest} />;
  if (problem) return <Failure node={node} problem={problem} latest={latest} />;
  if (!marked) return <Rule icon={CirclePause} text="Interrupted" />;

  function dismiss() {
    focusMessageField();
    attempt(() => mark(latestTranscript().session, { case: "dismissed", value: true }));
  }
  return (
    <Notice
      tone="caution"
      icon={CirclePause}
      title="This run was interrupted."
      action={
        <Button look="outline" onClick={dismiss}>
          Dismiss
        </Button>
      }
    >
      Skep quit before it finished. Every finished step is saved: send a message to carry on.
    </Notice>
  );
}
