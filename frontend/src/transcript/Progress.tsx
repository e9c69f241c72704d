import { RefreshCw } from "lucide-react";
import { Notice, ProblemNotice } from "../design/Notice";
import { Spinner } from "../design/Spinner";
import { RunState } from "../gen/sdk/pb/session_pb";
import { useTranscript } from "./store";

/** The transcript's last line: what the run is doing that leaves no node. */
export function Progress() {
  const running = useTranscript(({ state }) => state === RunState.RUNNING);
  const retry = useTranscript((transcript) => transcript.retry);
  const halt = useTranscript((transcript) => transcript.halt);
  const asking = useTranscript(({ questions }) => questions.length > 0);
  if (halt) return <ProblemNotice problem={halt} />;
  if (retry) {
    const wait = Math.ceil(retry.delayMs / 1000);
    return (
      <Notice
        tone="caution"
        icon={RefreshCw}
        title={`Attempt ${retry.attempt} of ${retry.maxAttempts} failed. Trying again after ${wait} s.`}
      >
        {retry.error?.message}
      </Notice>
    );
  }
  return (
    <p role="status" className="flex h-7 items-center gap-2 text-muted">
      {asking && "Waiting for your answer"}
      {running && !asking && (
        <>
          <Spinner />
          Working
        </>
      )}
    </p>
  );
}
