import { X } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useReducer, useRef, useState } from "react";
import { Button } from "../design/Button";
import { Dialog } from "../design/Dialog";
import { Disclosure } from "../design/Disclosure";
import { Notice, ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { Segments } from "../design/Segments";
import type { ListPermissionsResponse } from "../gen/host/api/apipb/api_pb";
import type { Process } from "../gen/host/api/apipb/processes_pb";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { useLive } from "../host/useLive";
import { granteeOf } from "../mcp/client";
import { serverOf } from "../mcp/names";
import { folderName } from "../projects/project";
import { useTerms } from "../projects/terms";
import { useSessions } from "../sessions/store";
import { TrustRequest } from "../trust/TrustRequest";
import { AllowForm } from "./AllowForm";
import { AuditTrail } from "./AuditTrail";
import { processClient } from "./client";
import { Grants } from "./Grants";
import { type Choice, graphOf, inOrder, touches } from "./graph";
import { HolderView } from "./HolderView";
import { MapView } from "./MapView";
import { ThingView } from "./ThingView";

/** Who may reach what in a project, with the open session's own grants. */
export default function PermissionsPanel({ project, onClose }: { project: string; onClose: () => void }) {
  const session = useSessions((state) => state.open);
  const live = useLive((signal) => processClient.listProcesses({ project }, { signal }));
  // The map costs far more to read than the states do, so it waits for the audit trail to move.
  const { seconds, nanos } = live.answer?.audited ?? {};
  const [reads, readAgain] = useReducer((n: number) => n + 1, 0);
  // An edit to the settings leaves no entry there.
  useEffect(() => {
    addEventListener("focus", readAgain);
    return () => removeEventListener("focus", readAgain);
  }, []);
  const version = live.answer !== undefined && `${seconds}.${nanos} ${reads}`;
  const { answer, problem: failure } = useAnswer(version, (signal) =>
    client.listPermissions({ project, session }, { signal }),
  );
  const problem = live.problem ?? failure;

  return (
    <Dialog
      title={`Permissions in ${folderName(project)}`}
      className="h-212 w-340 *:last:flex *:last:flex-1 *:last:flex-col"
      onClose={onClose}
    >
      {problem ? (
        <ProblemNotice
          problem={problem}
          action={
            <Button look="outline" onClick={readAgain}>
              Try again
            </Button>
          }
        />
      ) : answer && live.answer ? (
        <Explorer
          {...{ project, session, version }}
          map={answer}
          processes={live.answer.processes}
          onChange={live.lookNow}
        />
      ) : (
        <Placeholder loading>Working out who reaches what…</Placeholder>
      )}
    </Dialog>
  );
}

type Props = {
  project: string;
  session: string;
  version: string | false;
  map: ListPermissionsResponse;
  processes: Process[];
  onChange: () => void;
};

const tabs = [
  ["grants", "Grants"],
  ["audit", "Audit trail"],
] as const;

/** The map, and beside it the details of what is chosen, or else of the whole project. */
function Explorer({ project, session, version, map, processes, onChange }: Props) {
  const holders = useMemo(() => inOrder(map.holders), [map]);
  const { things, lines } = useMemo(() => graphOf(holders), [holders]);
  const [wanted, choose] = useState<Choice>();
  const [tab, setTab] = useState<(typeof tabs)[number][0]>("grants");
  const details = useRef<HTMLElement>(null);
  const holder = holders.find(({ name }) => wanted?.side === "holder" && wanted.id === name);
  const thing = things.find(({ id }) => wanted?.side === "thing" && wanted.id === id);
  const server = holder && serverOf(holder.name);
  const choice = holder || thing ? wanted : undefined;
  // A button that is about to go must not take the focus with it.
  const keepFocus = (then: () => void) => () => {
    details.current?.focus();
    then();
  };

  return (
    <div className="flex min-h-0 flex-1 gap-4">
      <div className="flex min-w-0 flex-1 flex-col gap-2.5">
        <MapView {...{ holders, things, lines, processes, choice }} onChoose={choose} />
        {server ? (
          <AllowForm
            key={server}
            label={`Grant ${server}`}
            session=""
            to={granteeOf(project, server)}
            onChange={onChange}
          />
        ) : (
          <AllowForm label="Grant the agent" session={session} onChange={onChange} />
        )}
      </div>
      <section
        ref={details}
        aria-label="Details"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
        tabIndex={0}
        className="relative w-[max(18rem,29%)] shrink-0 space-y-4 overflow-y-auto rounded-lg"
      >
        {choice && (
          <Button
            label="Close the details"
            className="absolute top-0 right-0"
            onClick={keepFocus(() => choose(undefined))}
          >
            <X className="size-3.5" />
          </Button>
        )}
        {holder ? (
          <HolderView
            key={holder.name}
            {...{ project, holder, onChange }}
            processes={processes.filter((process) => process.holder === holder.name)}
          />
        ) : thing ? (
          <ThingView
            key={thing.id}
            {...{ project, thing }}
            lines={lines.filter((line) => touches(line, { side: "thing", id: thing.id }))}
            grants={map.grants}
            onChange={keepFocus(onChange)}
          />
        ) : (
          <>
            <p className="text-muted">
              Lines lead from each process to what it may reach. Choose either end to see more.
            </p>
            <Segments name="Show" value={tab} choices={tabs} onChoose={setTab} />
            {tab === "grants" ? (
              <Overview project={project} map={map} onChange={keepFocus(onChange)} />
            ) : (
              <Audit project={project} version={version} />
            )}
          </>
        )}
      </section>
    </div>
  );
}

function Overview({ project, map, onChange }: Pick<Props, "project" | "map" | "onChange">) {
  const request = useTerms()?.request;
  return (
    <>
      {map.fallback && (
        <Notice tone="caution" title={map.fallback.message}>
          {map.fallback.fix}
        </Notice>
      )}
      {request && <TrustRequest project={project} request={request} />}
      <Section title="Grants" about="What you have opened beyond the defaults.">
        <Grants project={project} grants={map.grants} onChange={onChange} />
      </Section>
      <Section
        title="Also watched for"
        about="A command could leave a file that makes git run a program later, outside the sandbox. Skep can't prevent that, so it watches, stops the command and sets the file aside."
      >
        <div className="panel px-3">
          <Disclosure summary="What it looks for">
            <ul className="list-disc space-y-1 pl-4 text-xs marker:text-muted">
              {map.detected.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
          </Disclosure>
        </div>
      </Section>
    </>
  );
}

function Audit({ project, version }: Pick<Props, "project" | "version">) {
  const { answer, problem } = useAnswer(version, (signal) => client.listAudit({ project }, { signal }));
  return (
    <Section title="Audit trail" about="The latest grants, denials and connections, newest first.">
      {problem && <ProblemNotice problem={problem} />}
      {answer && <AuditTrail entries={answer.entries} />}
      {!answer && !problem && <Placeholder loading>Reading it…</Placeholder>}
    </Section>
  );
}

function Section({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <section aria-label={title} className="space-y-2">
      <div>
        <h3 className="font-semibold text-base">{title}</h3>
        <p className="text-muted text-xs">{about}</p>
      </div>
      {children}
    </section>
  );
}
