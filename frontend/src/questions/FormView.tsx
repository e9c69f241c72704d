import { Puzzle } from "lucide-react";
import { useId, useState } from "react";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Checkbox } from "../design/Checkbox";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import { Select } from "../design/Select";
import { Choice, type Field, FieldKind, type Question } from "../gen/sdk/pb/permission_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { latestTranscript } from "../transcript/store";
import { elementId } from "./QuestionView";

const isSwitch = ({ kind, options }: Field) => kind === FieldKind.BOOLEAN && options.length === 0;

/** A plugin's question. It has none of the colour, the icon or the buttons of Skep's own, which grant things. */
export function FormView({ question }: { question: Question }) {
  const { id, plugin, text, fields } = question;
  const { act, busy, problem } = useAction();
  const [values, setValues] = useState(() =>
    Object.fromEntries(fields.map((f) => [f.name, isSwitch(f) ? `${f.initial === "true"}` : f.initial])),
  );
  const server = /^mcp:(.+)/.exec(plugin)?.[1];
  const title = server ? `The MCP server ${server} asks` : `The ${plugin} plugin asks`;

  function answer(choice: Choice) {
    if (busy) return;
    const { session } = latestTranscript();
    act(() => client.answer({ session, question: id, choice, values }).then(focusMessageField));
  }

  return (
    <form
      id={elementId(question)}
      aria-label={title}
      tabIndex={-1}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        answer(Choice.ONCE);
      }}
      className="panel wrap-anywhere my-2 scroll-my-4 space-y-3 p-3.5"
    >
      <p className="flex items-center gap-2 font-medium">
        <Puzzle className="text-violet" />
        {title}
      </p>
      <div className="space-y-3 border-violet/50 border-l-2 pl-3.5">
        <p className="whitespace-pre-wrap">
          <Exact text={text} />
        </p>
        {fields.map((field) => (
          <FieldView
            key={field.name}
            field={field}
            value={values[field.name] ?? ""}
            onChange={(value) => setValues({ ...values, [field.name]: value })}
          />
        ))}
      </div>
      {problem && <ProblemNotice problem={problem} />}
      <div className="flex flex-wrap items-center gap-1.5">
        <Button type="submit" look="outline">
          {fields.length > 0 ? "Answer" : "Yes"}
        </Button>
        <Button look="outline" onClick={() => answer(Choice.NO)}>
          {fields.length > 0 ? "Skip" : "No"}
        </Button>
        <span className="ml-1.5 text-muted text-xs">
          Your answer goes to the {server ? "server" : "plugin"}, and grants nothing.
        </span>
      </div>
    </form>
  );
}

type Props = { field: Field; value: string; onChange: (value: string) => void };

function FieldView({ field, value, onChange }: Props) {
  const { name, title, description, kind, options, required } = field;
  const id = useId();
  const control = { id, value, required, "aria-describedby": `${id}-about` };
  return (
    <div className="space-y-1">
      {isSwitch(field) ? (
        <Checkbox checked={value === "true"} onChange={(on) => onChange(`${on}`)}>
          {title || name}
        </Checkbox>
      ) : (
        <>
          <label htmlFor={id} className="block">
            {title || name} {!required && <span className="text-muted text-xs">optional</span>}
          </label>
          {options.length > 0 ? (
            <div className="flex *:max-w-full *:*:min-w-0">
              <Select {...control} onChange={(event) => onChange(event.target.value)}>
                {!(required && options.includes(value)) && <option value="">No choice</option>}
                {[...new Set(options)].map((option) => (
                  <option key={option} value={option}>
                    {option}
                  </option>
                ))}
              </Select>
            </div>
          ) : (
            <input
              {...control}
              autoComplete="off"
              inputMode={kind === FieldKind.UNSPECIFIED ? "text" : "decimal"}
              onChange={(event) => onChange(event.target.value)}
              className="field bg-raised"
            />
          )}
        </>
      )}
      <p id={`${id}-about`} className="text-muted text-xs empty:hidden">
        {description}
      </p>
    </div>
  );
}
