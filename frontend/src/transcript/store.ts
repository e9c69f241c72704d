import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import { RunState } from "../gen/sdk/pb/session_pb";
import { drawNow, drawSoon } from "../shell/pace";
import { blank, type Transcript } from "./transcript";

/** The open session's transcript, a moment behind its events. */
export const useTranscript = create<Transcript>(() => blank);

let latest = blank;

export const latestTranscript = () => latest;

const draw = () => useTranscript.setState(latest, true);

/** Changes the transcript. However many changes come, React sees at most one a frame. */
export function updateTranscript(change: (transcript: Transcript) => Transcript) {
  const before = latest;
  latest = change(before);
  if (latest === before) return;
  if (before.state === RunState.RUNNING && latest.state === before.state) drawSoon(draw);
  else drawNow(draw);
}

export const useRunning = () => useTranscript(({ state }) => state === RunState.RUNNING);

/** Calls back whenever the open session's run starts or ends. */
export function useOnRunChange(callback: () => void) {
  const change = useEffectEvent(callback);
  useEffect(() => useTranscript.subscribe((now, before) => now.state !== before.state && change()), []);
}

export function clearTranscript() {
  latest = blank;
  useTranscript.setState(latest, true);
}
