import { CircleAlert, CircleCheck } from "lucide-react";
import { useState } from "react";
import { Button } from "../design/Button";
import { CopyButton } from "../design/CopyButton";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import type { Check } from "../gen/host/api/apipb/api_pb";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { useShownProject } from "../projects/project";
import { Row, Rows } from "./Rows";

const finding = ({ detail, problem }: Check) =>
  problem ? `${problem.message} ${problem.fix}`.trim() : detail;

/** What `skep doctor` checks. */
export function Health() {
  const project = useShownProject();
  const [round, setRound] = useState(0);
  const { answer, problem, loading } = useAnswer(`${round}`, (signal) =>
    client.doctor({ project }, { signal }),
  );
  const checks = loading ? [] : (answer?.checks ?? []);
  const failed = checks.filter((check) => check.problem);
  const report = checks.map((check) => `${check.problem ? "FAIL" : "ok"} ${check.name}: ${finding(check)}`);
  return (
    <>
      <div className="flex items-center gap-1.5">
        <p className="mr-auto text-muted">Tries all that a run needs, and spends no tokens.</p>
        {checks.length > 0 && <CopyButton text={report.join("\n")} label="Copy the report" />}
        <Button look="outline" onClick={() => setRound(round + 1)}>
          Check again
        </Button>
      </div>
      {loading ? <Placeholder loading>Checking</Placeholder> : problem && <ProblemNotice problem={problem} />}
      {checks.length > 0 && (
        <Rows
          title={failed.length > 0 ? `${failed.length} of ${checks.length} checks failed` : "All is well"}
        >
          {[...failed, ...checks.filter((check) => !check.problem)].map((check) => (
            <Row
              key={check.name}
              name={<p className="first-letter:uppercase">{check.name}</p>}
              about={finding(check)}
            >
              {check.problem ? (
                <CircleAlert role="img" aria-label="Failed" className="text-bad" />
              ) : (
                <CircleCheck role="img" aria-label="Passed" className="text-good" />
              )}
            </Row>
          ))}
        </Rows>
      )}
    </>
  );
}
