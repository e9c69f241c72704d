import { count } from "../sessions/summary";
import { Row, Rows, source } from "./Rows";
import { type Page, valueIn, write } from "./useSettings";
import { useTyped } from "./useTyped";

const ofRuns = [
  { key: "steps", name: "Steps before a run pauses", usual: "No limit" },
  { key: "cost", name: "US dollars before a run pauses", usual: "No limit" },
  { key: "idleSeconds", name: "Seconds that a model may be silent", usual: "Automatic" },
];

const ofCommands = [
  { key: "processes", name: "Processes at once" },
  { key: "memoryMB", name: "Memory, in MB" },
  { key: "outputMB", name: "Output of one command, in MB" },
];

export function Limits({ project, held, change }: Page) {
  const limit = (key: string) => valueIn<number>(held, `limits.${key}`);
  return (
    <>
      <Rows title="A run" note={`A change is saved in ${held.path}, and holds from the next run.`}>
        {ofRuns.map(({ key, name, usual }) => (
          <Row key={key} name={name} about={source(held, `limits.${key}`)}>
            <NumberField
              name={name}
              usual={usual}
              value={limit(key)}
              save={(value) => change(() => write(project, ["limits", key], value))}
            />
          </Row>
        ))}
      </Rows>
      <Rows
        title="A session's commands"
        note="These are part of the sandbox, so they are set only in your file."
      >
        {ofCommands.map(({ key, name }) => (
          <Row key={key} name={name} about={source(held, `limits.${key}`)}>
            <span className="text-muted">{limit(key) ? count(limit(key) ?? 0) : "Automatic"}</span>
          </Row>
        ))}
      </Rows>
    </>
  );
}

type Props = { name: string; usual: string; value?: number; save: (value: unknown) => Promise<void> };

/** It saves on Enter, and on being left. What isn't a number goes as text, for the host to refuse. */
function NumberField({ name, usual, value, save }: Props) {
  const { typed, setTyped, finish } = useTyped((typed) => {
    const text = typed.trim();
    return save(/^\d*\.?\d+$/.test(text) ? Number(text) : text || null);
  });
  return (
    <input
      aria-label={name}
      inputMode="decimal"
      placeholder={usual}
      value={typed ?? (value || "")}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={finish}
      onKeyDown={({ key }) => key === "Enter" && finish()}
      className="field h-7! w-28! bg-raised text-right"
    />
  );
}
