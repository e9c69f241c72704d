import { useState } from "react";
import { Button } from "../design/Button";
import { Confirmation } from "../design/Confirmation";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import type { Process } from "../gen/host/api/apipb/processes_pb";
import { useAction } from "../host/useAction";
import { useSessions } from "../sessions/store";
import { titleOf } from "../sessions/summary";
import { processClient } from "./client";
import { StateDot, StateWord } from "./State";

type Props = { processes: Process[]; onChange: () => void };

/** A plugin's processes of the moment, each with its restart. */
export function Processes({ processes, onChange }: Props) {
  if (processes.length === 0) {
    return <p className="panel px-3 py-2 text-muted">Stopped. It starts when a run needs it.</p>;
  }
  return (
    <ul aria-label="Its processes" className="panel divide-y divide-line">
      {processes.map((process) => (
        <Row key={process.id} process={process} onChange={onChange} />
      ))}
    </ul>
  );
}

function Row({ process, onChange }: { process: Process; onChange: () => void }) {
  const { id, holder, session, state, problem: crash } = process;
  const owner = useSessions(({ list }) => list?.find((one) => one.id === session));
  const { act, busy, problem } = useAction();
  const [asking, ask] = useState(false);
  const button = `restart-${id}`;
  function settle() {
    ask(false);
    document.getElementById(button)?.focus();
  }
  function restart(confirmed: boolean) {
    settle();
    if (busy) return;
    act(async () => ask((await processClient.restart({ id, confirmed }).finally(onChange)).unconfirmed));
  }
  const whose = owner ? titleOf(owner) : session ? "A deleted session" : "Shared by sessions";
  return (
    <li className="space-y-1.5 py-1.5 pr-1.5 pl-3">
      <div className="flex min-h-7 items-center gap-2">
        <StateDot state={state} />
        <StateWord state={state} />
        <span title={whose} className="flex-1 truncate">
          {whose}
        </span>
        {id !== 0 && (
          <Button
            id={button}
            look="outline"
            aria-label={`Restart ${holder}: ${whose}`}
            aria-busy={busy}
            title="A call under way fails, and its run goes on"
            onClick={() => restart(false)}
          >
            Restart
          </Button>
        )}
      </div>
      {crash && (
        <p className="wrap-anywhere text-bad text-xs">
          <Exact text={crash.message} />
        </p>
      )}
      {asking && (
        <Confirmation
          title="This stops its jobs"
          actions={
            <>
              <Button look="outline" onClick={settle}>
                Leave it
              </Button>
              <Button look="outline" onClick={() => restart(true)}>
                Stop them and restart
              </Button>
            </>
          }
        >
          <p>Its commands and background jobs end, and the model is told. A run under way goes on.</p>
        </Confirmation>
      )}
      {problem && problem.message !== crash?.message && <ProblemNotice problem={problem} />}
    </li>
  );
}
