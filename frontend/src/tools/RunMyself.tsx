import { useRef } from "react";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Confirmation } from "../design/Confirmation";
import { ProblemNotice } from "../design/Notice";
import { Spinner } from "../design/Spinner";
import type { ToolCall } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { revisit } from "../sessions/store";
import { latestTranscript } from "../transcript/store";
import { WholeCall } from "./WholeCall";

/** Runs a failed command again with the user's own rights, once they have seen all of it. */
export function RunMyself({ call, onClose }: { call: ToolCall; onClose: () => void }) {
  const { act, busy, problem } = useAction();
  const running = useRef<AbortController>(null);

  function close() {
    running.current?.abort();
    onClose();
    focusMessageField();
  }

  function run() {
    const { session } = latestTranscript();
    running.current = new AbortController();
    const { signal } = running.current;
    focusMessageField();
    act(async () => {
      try {
        await client.runCommand({ session, callId: call.id, attended: true }, { signal });
      } catch (thrown) {
        if (signal.aborted) return;
        throw thrown;
      }
      onClose();
      revisit(session);
    });
  }

  return (
    <Confirmation
      title="Run this yourself?"
      actions={
        <>
          <Button look="outline" onClick={close}>
            {busy ? "Stop the command" : "Cancel"}
          </Button>
          <Button look="outline" disabled={busy} onClick={run}>
            {busy && <Spinner />}
            {busy ? "Running" : "Run unconfined"}
          </Button>
        </>
      }
    >
      <p>It runs unconfined, with your files, keys and network. The model gets its output.</p>
      <WholeCall call={call} />
      {problem && <ProblemNotice problem={problem} />}
    </Confirmation>
  );
}
