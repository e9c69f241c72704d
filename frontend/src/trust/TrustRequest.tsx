import { FileCheck, FileCog } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../design/Button";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import type { ProjectRequest } from "../gen/host/api/apipb/api_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { refreshTerms } from "../projects/terms";

type Props = { project: string; request: ProjectRequest; children?: ReactNode };

/** What a project's own settings ask for. Children are further buttons. */
export function TrustRequest({ project, request: { items, hash, trusted }, children }: Props) {
  const { act, busy, problem } = useAction();
  const Icon = trusted ? FileCheck : FileCog;
  const toggle = () =>
    busy ||
    act(() => client.trust({ project, hash: trusted ? "" : hash }).finally(() => refreshTerms(project)));
  return (
    <section aria-label="This project's request" className="panel space-y-2 px-3 py-2.5">
      <p className="flex gap-2">
        <Icon className="mt-0.5 text-muted" />
        <span>
          <span className="font-medium">This project's settings ask for more access.</span>{" "}
          <span className="text-muted">
            {trusted ? "You approved it." : "None of it holds until you approve."}
          </span>
        </span>
      </p>
      <ul className="wrap-anywhere list-disc space-y-0.5 pl-6 marker:text-muted">
        {[...new Set(items)].map((item) => (
          <li key={item}>
            <Exact text={item} />
          </li>
        ))}
      </ul>
      {problem && <ProblemNotice problem={problem} />}
      <div className="flex gap-1.5 pl-6">
        {/* A new button for a new request, so that a click begun on the old one is lost. */}
        <Button key={hash} look="outline" onClick={toggle}>
          {trusted ? "Take approval back" : "Approve"}
        </Button>
        {children}
      </div>
    </section>
  );
}
