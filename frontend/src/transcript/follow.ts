import { Code, ConnectError } from "@connectrpc/connect";
import { useEffect, useLayoutEffect, useState } from "react";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { problemOf } from "../host/problem";
import { refreshSessions, useSessions } from "../sessions/store";
import { painted } from "../shell/painted";
import { clearTranscript, latestTranscript, updateTranscript } from "./store";
import { opened, pageSize, withEvent, withSummary } from "./transcript";

const reconnectMs = 1000;

/** Keeps the transcript and the list of sessions current. It returns why it can't, while it can't. */
export function useFollow(session: string): Problem | undefined {
  const [problem, setProblem] = useState<Problem>();
  // Before paint, so that no frame shows one session's transcript under another's title.
  useLayoutEffect(() => {
    const left = new AbortController();
    clearTranscript();
    follow(session, left.signal, setProblem);
    return () => left.abort();
  }, [session]);
  useEffect(
    () =>
      useSessions.subscribe(({ list }) => {
        const summary = list?.find(({ id }) => id === latestTranscript().session);
        updateTranscript((transcript) => withSummary(transcript, summary));
      }),
    [],
  );
  return problem;
}

async function follow(session: string, signal: AbortSignal, report: (problem?: Problem) => void) {
  await painted;
  while (!signal.aborted) {
    try {
      await watch(session, signal, () => report(undefined));
      if (latestTranscript().stale) continue;
    } catch (thrown) {
      if (signal.aborted) return;
      report(problemOf(thrown));
      if (ConnectError.from(thrown).code === Code.Unauthenticated) return;
      // If only this session is at fault, the list lets the user leave it.
      refreshSessions();
    }
    await new Promise((resolve) => setTimeout(resolve, reconnectMs));
  }
}

/** Follows one path. It returns once the head has left that. */
async function watch(session: string, left: AbortSignal, onConnect: () => void) {
  const moved = new AbortController();
  const signal = AbortSignal.any([left, moved.signal]);
  if (latestTranscript().session !== session || latestTranscript().stale) {
    const page = await client.getSession({ session, limit: pageSize }, { signal });
    signal.throwIfAborted();
    updateTranscript((before) => opened(page, before));
  }
  let first = true;
  for await (const response of client.watch({ session, after: latestTranscript().last }, { signal })) {
    signal.throwIfAborted();
    if (first) onConnect();
    if (first || response.sessionsChanged) refreshSessions();
    first = false;
    updateTranscript((transcript) => response.events.reduce(withEvent, transcript));
    if (latestTranscript().stale) return moved.abort();
  }
}
