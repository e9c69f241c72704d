import { ChevronLeft, ChevronRight } from "lucide-react";
import { Button } from "../design/Button";
import type { Branch } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { attempt } from "../shell/receipt";
import { move } from "../tree/travel";
import type { Fork } from "./forks";
import { latestTranscript, useRunning, useTranscript } from "./store";

/** The open session's branches. Only a move or a new run can change those that the head isn't on. */
export function useBranches(): Branch[] | undefined {
  const key = useTranscript(({ session, moves, nodes, state }) => {
    const run = nodes.findLast(({ kind }) => kind.case === "runStart")?.id;
    return session !== "" && `${session} ${moves} ${run} ${state}`;
  });
  const ask = (signal: AbortSignal) =>
    client.getTree({ session: latestTranscript().session, limit: 1 }, { signal });
  return useAnswer(key, ask).answer?.branches;
}

export function BranchSwitch({ fork: { ends, at }, className }: { fork: Fork; className: string }) {
  const running = useRunning();
  const step = (label: string, node: number | undefined, Icon: typeof ChevronLeft) => (
    <Button
      label={label}
      disabled={running || !node}
      className="disabled:opacity-35"
      onClick={() => node && attempt(() => move({ session: latestTranscript().session, node }))}
    >
      <Icon className="size-3.5" />
    </Button>
  );
  return (
    <div
      data-switch
      className={`flex w-28 select-none items-center justify-between text-muted text-xs ${className}`}
    >
      {step("Previous branch", ends[at - 1], ChevronLeft)}
      <span className="whitespace-nowrap tabular-nums">
        {at + 1} of {ends.length}
      </span>
      {step("Next branch", ends[at + 1], ChevronRight)}
    </div>
  );
}
