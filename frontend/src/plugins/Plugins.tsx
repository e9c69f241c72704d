import { useEffect, useRef, useState } from "react";
import { Button } from "../design/Button";
import { Disclosure } from "../design/Disclosure";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { Spinner } from "../design/Spinner";
import { useAction } from "../host/useAction";
import { useAnswer } from "../host/useAnswer";
import { useShownProject } from "../projects/project";
import { useOpenSession } from "../sessions/store";
import { Row, Rows } from "../settings/Rows";
import { plugins } from "./client";
import { Installed } from "./Installed";
import { Review } from "./Review";
import { type Source, SourceForm } from "./SourceForm";
import { useReview } from "./useReview";

export function Plugins() {
  const shown = useShownProject();
  const project = useOpenSession()?.stranded ? "" : shown;
  const [source, setSource] = useState("");
  // A new one of these has the list read again.
  const [last, setLast] = useState({ round: 0, outcome: "" });
  const note = (outcome: string) => setLast(({ round }) => ({ round: round + 1, outcome }));
  const list = useAnswer(`${last.round} ${project}`, (signal) =>
    plugins.listPlugins({ project }, { signal }),
  );
  const { review, fetching, problem: refusal, start, end } = useReview(project, note);
  const { act, problem: failure } = useAction();

  // What had the focus may have gone with the review or the row.
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (last.round > 0 && (last.outcome || document.activeElement === document.body)) top.current?.focus();
  }, [last]);

  if (review) {
    const close = (outcome: string) => {
      end();
      note(outcome);
      if (outcome) setSource("");
    };
    return <Review review={review} project={project} onEnd={close} />;
  }
  const look = (source: Source) => {
    note("");
    start(source);
  };
  const change = (write: () => Promise<unknown>, outcome = "") =>
    act(() => write().then(() => note(outcome)));
  const installed = list.answer?.plugins.filter(({ bundled }) => !bundled) ?? [];
  const bundled = list.answer?.plugins.filter(({ bundled }) => bundled) ?? [];
  const wanted = list.answer?.wanted ?? [];
  const problem = failure ?? refusal ?? list.problem;
  return (
    <div ref={top} tabIndex={-1} className="space-y-4 outline-none">
      <SourceForm source={source} onType={setSource} onReview={look} />
      <div role="status" className="flex items-center gap-2 empty:hidden">
        {fetching && (
          <>
            <Spinner />
            Fetching it. A first build can take a few minutes.
            <Button onClick={end}>Stop</Button>
          </>
        )}
        {!fetching && last.outcome}
      </div>
      {problem && <ProblemNotice problem={problem} />}
      {wanted.length > 0 && (
        <Rows
          title="This project asks for"
          note="Its settings name these sources. Skep fetches none unless you do."
        >
          {wanted.map(({ name, source }) => (
            <Row key={name} name={<Exact text={name} />} about={<Exact text={source} />}>
              <Button look="outline" onClick={() => setSource(source)}>
                Use this source
              </Button>
            </Row>
          ))}
        </Rows>
      )}
      {!list.answer && list.loading && <Placeholder loading>Checking the plugins</Placeholder>}
      {list.answer && installed.length === 0 && <Placeholder>You have installed no plugins.</Placeholder>}
      {installed.length > 0 && (
        <Rows title="Installed" note="One that you turn on joins a session at its next run.">
          {installed.map((plugin) => (
            <Installed
              key={plugin.name}
              plugin={plugin}
              project={project}
              change={change}
              onUpdate={() => look({ update: plugin.name })}
            />
          ))}
        </Rows>
      )}
      {bundled.length > 0 && (
        <div>
          <Disclosure summary={`${bundled.length} come with Skep`} suggested={installed.length === 0}>
            <ul className="panel divide-y divide-line">
              {bundled.map(({ name, description }) => (
                <Row key={name} name={name} about={description} />
              ))}
            </ul>
          </Disclosure>
        </div>
      )}
    </div>
  );
}
