import { Button } from "../design/Button";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import { useAnswer } from "../host/useAnswer";
import { Row, Rows } from "../settings/Rows";
import { mcpClient } from "./client";
import { sources } from "./words";

type Props = { project: string; version: string; change: (write: () => Promise<unknown>) => void };

/** The servers in other agents' files that Skep lacks. It shows nothing if there are none. */
export function Offers({ project, version, change }: Props) {
  const { answer, problem } = useAnswer(version, (signal) =>
    mcpClient.listMcpOffers({ project }, { signal }),
  );
  if (problem) return <ProblemNotice problem={problem} />;
  if (!answer || answer.offers.length + answer.problems.length === 0) return null;
  const usable = answer.offers.filter(({ error }) => !error).map(({ name }) => name);
  const button = (text: string, label: string, names: string[]) => (
    <Button
      look="outline"
      aria-label={label}
      onClick={({ currentTarget }) => {
        // The button is about to go.
        currentTarget.closest<HTMLElement>("[tabindex]")?.focus();
        change(() => mcpClient.importMcp({ project, names }));
      }}
    >
      {text}
    </Button>
  );
  return (
    <Rows title="In other agents' files" note="Importing copies an entry, and leaves their file as it is.">
      {answer.offers.map(({ name, agent, path, target, source, error }) => (
        <Row
          key={name}
          name={
            <>
              <Exact text={name} />{" "}
              <span title={path} className="ml-1 text-muted text-xs">
                {agent} → {sources[source].name}
              </span>
            </>
          }
          about={<Exact text={error?.message ?? target} />}
        >
          {!error && button("Import", `Import ${name}`, [name])}
        </Row>
      ))}
      {answer.problems.map(({ message }) => (
        <Row key={message} name="A file was passed over." about={message} />
      ))}
      {usable.length > 1 && (
        <Row name={`All ${usable.length} of them`}>{button("Import all", "Import all", usable)}</Row>
      )}
    </Rows>
  );
}
