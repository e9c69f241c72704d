import { Mode } from "../gen/sdk/pb/permission_pb";
import { RunState } from "../gen/sdk/pb/session_pb";
import { useTerms } from "../projects/terms";
import { useSessions } from "../sessions/store";
import { remember, useRemembered } from "../storage/remembered";
import { useTranscript } from "../transcript/store";

/** The mode of the next run: the user's pick, else the last run's, else the settings'. Unspecified until known. */
export function useModeChoice() {
  const open = useSessions((state) => state.open);
  const start = useTranscript((transcript) => transcript.start);
  // A run under way keeps its mode.
  const fixed = useTranscript(({ state }) => state === RunState.RUNNING);
  const settings = useTerms()?.mode;
  const key = `mode:${open}`;
  const picked: Mode = Number(useRemembered(key));
  const usual = open ? start && (start.mode || settings) : settings;
  return {
    mode: (!fixed && picked) || usual || Mode.UNSPECIFIED,
    fixed,
    choose: (next: Mode) => remember(key, String(next)),
    /** Drops a pick that a run has taken, and so now records. */
    settle: () => fixed || remember(key, ""),
  };
}
