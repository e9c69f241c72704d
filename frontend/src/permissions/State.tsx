import { type Process, ProcessState } from "../gen/host/api/apipb/processes_pb";

const looks: Record<ProcessState, { word: string; dot: string; ink: string }> = {
  [ProcessState.UNSPECIFIED]: { word: "stopped", dot: "border border-edge", ink: "text-muted" },
  [ProcessState.IDLE]: { word: "idle", dot: "border-2 border-good", ink: "text-muted" },
  [ProcessState.STARTING]: { word: "starting", dot: "bg-accent", ink: "text-muted" },
  [ProcessState.RUNNING]: { word: "running", dot: "bg-good ring-3 ring-good/20", ink: "text-good" },
  [ProcessState.CRASHED]: { word: "crashed", dot: "bg-bad ring-3 ring-bad/20", ink: "text-bad" },
};

/** The state to show for a holder with these processes. The states rise in the order of their news. */
export const stateOf = (processes: Process[]): ProcessState =>
  Math.max(ProcessState.UNSPECIFIED, ...processes.map(({ state }) => state));

export const stateWord = (state: ProcessState) => looks[state].word;

export function StateDot({ state }: { state: ProcessState }) {
  return <span className={`size-2 shrink-0 rounded-full ${looks[state].dot}`} />;
}

export function StateWord({ state }: { state: ProcessState }) {
  return <span className={`shrink-0 text-xs ${looks[state].ink}`}>{looks[state].word}</span>;
}
