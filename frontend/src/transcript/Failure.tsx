import { timestampDate } from "@bufbuild/protobuf/wkt";
import { CircleAlert, RotateCw, X } from "lucide-react";
import { useState } from "react";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { CopyButton } from "../design/CopyButton";
import { Disclosure } from "../design/Disclosure";
import { ProblemNotice } from "../design/Notice";
import { ErrorKind, type Error as Problem, Role, StopReason } from "../gen/sdk/pb/message_pb";
import type { Node } from "../gen/sdk/pb/session_pb";
import { KeyWays } from "../models/KeyNotice";
import { remember, useRemembered } from "../storage/remembered";
import { useGoOn } from "./goOn";
import { latestTranscript } from "./store";

type Props = { node: number; problem: Problem; latest: boolean };

/** Why a run failed. Once dismissed, or once the session has gone on, it is one line that opens. */
export function Failure({ node, problem, latest }: Props) {
  const { session, nodes, start } = latestTranscript();
  const key = `dismissed:${session}`;
  const dismissed = useRemembered(key) === `${node}`;
  const [detailed, setDetailed] = useState(false);
  const retry = useGoOn("/retry");

  const path = nodes.filter(({ id }) => id <= node);
  const began = path.findLast(({ kind }) => kind.case === "runStart")?.kind;
  const model = (began?.case === "runStart" ? began.value : start)?.model;
  const time = path.at(-1)?.time;
  const details = [
    `Cause: ${problem.kind ? ErrorKind[problem.kind].toLowerCase().replace("_", " ") : "unknown"}`,
    model && `Model: ${model}`,
    time && `Time: ${timestampDate(time).toLocaleString()}`,
    `Session: ${session}, node ${node}`,
  ]
    .filter(Boolean)
    .join("\n");
  const report = `${problem.message}\n${problem.fix}\n\n${details}`;

  if (!latest || dismissed) {
    const summary = (
      <>
        <CircleAlert className="size-3.5 text-bad" />
        <span className="truncate">Failed: {problem.message}</span>
      </>
    );
    return (
      <Disclosure summary={summary} action={<CopyButton text={report} label="Copy the error" />}>
        <p className="panel wrap-anywhere whitespace-pre-wrap px-3 py-2">{report}</p>
      </Disclosure>
    );
  }
  function dismiss() {
    focusMessageField();
    remember(key, `${node}`);
  }
  const footer = (
    <>
      <div className="-mb-1 mt-2 flex flex-wrap items-center gap-1">
        {awaitsReply(path) && (
          <Button look="outline" disabled={retry.busy} onClick={retry.goOn}>
            <RotateCw className="size-3.5" />
            Retry
          </Button>
        )}
        <KeyWays problem={problem} model={model} />
        <Button className="ml-auto" aria-expanded={detailed} onClick={() => setDetailed(!detailed)}>
          Details
        </Button>
        <CopyButton text={report} label="Copy the error" />
        <Button label="Dismiss the error" onClick={dismiss}>
          <X className="size-3.5" />
        </Button>
      </div>
      {detailed && <pre className="mt-2 whitespace-pre-wrap text-muted text-xs">{details}</pre>}
    </>
  );
  return (
    <div className="space-y-2">
      <ProblemNotice problem={problem} footer={footer} />
      {retry.problem && <ProblemNotice problem={retry.problem} />}
    </div>
  );
}

function awaitsReply(path: Node[]): boolean {
  const last = path.findLast(
    ({ kind }) => kind.case === "message" && kind.value.stop !== StopReason.FAILED,
  )?.kind;
  return last?.case === "message" && last.value.role !== Role.ASSISTANT;
}
