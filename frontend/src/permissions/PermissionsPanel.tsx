import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Dialog } from "../design/Dialog";
import { Notice, ProblemNotice } from "../design/Notice";
import { Spinner } from "../design/Spinner";
import type { ListPermissionsResponse } from "../gen/host/api/apipb/api_pb";
import type { AuditEntry } from "../gen/sdk/pb/permission_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { folderName } from "../projects/project";
import { useTerms } from "../projects/terms";
import { useSessions } from "../sessions/store";
import { TrustRequest } from "../trust/TrustRequest";
import { AllowForm } from "./AllowForm";
import { AuditTrail } from "./AuditTrail";
import { Grants } from "./Grants";
import { HolderView } from "./HolderView";

/** Who may reach what in a project, with the open session's own grants. */
export default function PermissionsPanel({ project, onClose }: { project: string; onClose: () => void }) {
  const session = useSessions((state) => state.open);
  const request = useTerms()?.request;
  const [map, setMap] = useState<ListPermissionsResponse>();
  const [trail, setTrail] = useState<AuditEntry[]>();
  const { act, busy, problem } = useAction();
  const read = () =>
    act(() =>
      Promise.all([
        client.listPermissions({ project, session }).then(setMap),
        client.listAudit({ project }).then(({ entries }) => setTrail(entries)),
      ]),
    );
  const start = useEffectEvent(read);
  // biome-ignore lint/correctness/useExhaustiveDependencies: trust brings grants of its own
  useEffect(() => void start(), [request?.trusted]);

  return (
    <Dialog title={`Permissions in ${folderName(project)}`} className="h-200 w-3xl" onClose={onClose}>
      <div aria-busy={busy} className="space-y-6">
        {problem && <ProblemNotice problem={problem} />}
        {busy && !map && <Spinner />}
        {map?.fallback && (
          <Notice tone="caution" title={map.fallback.message}>
            {map.fallback.fix}
          </Notice>
        )}
        {request && <TrustRequest project={project} request={request} />}
        {map && (
          <>
            <Section title="Grants" about="What you have opened beyond the defaults.">
              <Grants project={project} grants={map.grants} onChange={read} />
              <AllowForm session={session} onChange={read} />
            </Section>
            <Section title="Processes" about="What each may reach, from the values that launch it.">
              {map.holders.map((holder) => (
                <HolderView key={holder.name} holder={holder} />
              ))}
            </Section>
            <Section
              title="Detected, not prevented"
              about="No mount can stop these. Skep watches for them, stops the command and sets the file aside."
            >
              <ul className="list-disc space-y-0.5 pl-5 marker:text-muted">
                {map.detected.map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
            </Section>
          </>
        )}
        {trail && !(busy && !map) && (
          <Section title="Audit trail" about="The latest grants, denials and connections, newest first.">
            <AuditTrail entries={trail} />
          </Section>
        )}
      </div>
    </Dialog>
  );
}

function Section({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <section aria-label={title} className="space-y-2">
      <div>
        <h3 className="font-semibold text-base">{title}</h3>
        <p className="text-muted">{about}</p>
      </div>
      {children}
    </section>
  );
}
