import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Puzzle, RefreshCw } from "lucide-react";
import { useEffect, useState } from "react";
import { Notice, ProblemNotice } from "../design/Notice";
import { Spinner } from "../design/Spinner";
import type { Waiting } from "../gen/sdk/pb/session_pb";
import { Questions } from "../questions/Questions";
import { useRunning, useTranscript } from "./store";

/** The transcript's end: what the run is doing that leaves no node. */
export function Progress() {
  return (
    <>
      <Questions />
      <Activity />
    </>
  );
}

function Activity() {
  const statuses = useTranscript((transcript) => transcript.statuses);
  const running = useRunning();
  const retry = useTranscript((transcript) => transcript.retry);
  const silence = useTranscript((transcript) => transcript.silence);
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
    <p role="status" className="flex h-7 items-center gap-2 whitespace-nowrap text-muted">
      {asking && "Waiting for your answer"}
      {running && !asking && (
        <>
          <Spinner />
          {silence ? <Silence silence={silence} /> : "Working"}
        </>
      )}
      {statuses.map(({ plugin, text }) => (
        <span key={plugin} className="ml-2 flex min-w-0 items-center gap-1 text-xs">
          <Puzzle className="size-3 text-violet" />
          <span className="truncate">
            {plugin}: {text}
          </span>
        </span>
      ))}
    </p>
  );
}

const clock = (seconds: number) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

function Silence({ silence: { since, limitSeconds } }: { silence: Waiting }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = since ? Math.max(0, Math.floor((now - timestampMs(since)) / 1000)) : 0;
  return (
    <>
      Waiting for the model's server
      <span role="timer" aria-live="off" className="text-xs tabular-nums">
        Silent for {clock(seconds)} of at most {clock(limitSeconds)}
      </span>
    </>
  );
}
