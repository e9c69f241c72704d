import { useEffect, useRef, useState } from "react";
import { create } from "zustand";
import type { ChangeScope } from "../gen/host/api/apipb/changes_pb";
import { useAnswer } from "../host/useAnswer";
import { useSessions } from "../sessions/store";
import { recall } from "../storage/remembered";
import { useTranscript } from "../transcript/store";
import type { Transcript } from "../transcript/transcript";
import { changesClient } from "./client";

/** Counts the times that the files may have changed. */
const useEpoch = create(() => 0);

export const refreshChanges = () => useEpoch.setState((epoch) => epoch + 1, true);

let due = false;

/** However fast the steps come, the files are compared at most twice a second. */
function refreshSoon() {
  if (due) return;
  due = true;
  setTimeout(() => {
    due = false;
    refreshChanges();
  }, 500);
}

/** Between runs, any node may be a rewind's. During one, only a call that can write has a checkpoint. */
function mayHaveChanged(now: Transcript, before: Transcript) {
  if (now.session !== before.session || now.last === before.last) return false;
  const fresh = now.nodes.slice(now.nodes.findLastIndex(({ id }) => id <= before.last) + 1);
  return (
    fresh.length === 0 ||
    fresh.some(
      ({ kind }) =>
        kind.case !== "message" ||
        kind.value.parts.some((part) => part.kind.case === "toolResult" && part.kind.value.checkpoint),
    )
  );
}

useTranscript.subscribe((now, before) => mayHaveChanged(now, before) && refreshSoon());
addEventListener("focus", refreshChanges);

let lull: ReturnType<typeof setTimeout> | undefined;

/** For signs that others are at work. They are worth a look once they pause, and only while the pane is open. */
export function filesMayHaveChanged() {
  clearTimeout(lull);
  if (recall("pane") === "changes") lull = setTimeout(refreshChanges, 400);
}

useSessions.subscribe(({ list = [], open }, before) => {
  if (list === before.list) return;
  const project = list.find(({ id }) => id === open)?.project;
  const others = (sessions = list) =>
    sessions.flatMap((one) => (one.project === project && one.id !== open ? one.last : [])).join();
  if (others() !== others(before.list)) filesMayHaveChanged();
});

type Request = { session: string; scope: ChangeScope; node?: number; brief?: boolean };

/** The changes, kept up to date. A comparison under way is let finish, so a slow one still arrives during a run. */
export function useChanges(request: Request | undefined) {
  const epoch = useEpoch();
  const [asked, setAsked] = useState(epoch);
  const about = JSON.stringify(request);
  const latest = useRef("");
  const { answer, problem, loading } = useAnswer(request ? `${about} ${asked}` : false, async (signal) => {
    try {
      return await changesClient.listChanges(request ?? {}, { signal });
    } finally {
      if (!signal.aborted) latest.current = about;
    }
  });
  useEffect(() => {
    if (!loading) setAsked(epoch);
  }, [loading, epoch]);
  return latest.current === about ? { listed: answer, problem } : {};
}
