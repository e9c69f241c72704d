import { useEffect, useState } from "react";
import { create } from "zustand";
import { Button } from "../design/Button";
import { FormDialog } from "../design/FormDialog";
import { Notice, ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import type { McpFile } from "../gen/host/api/apipb/mcp_pb";
import { refusal } from "../host/problem";
import { useAnswer } from "../host/useAnswer";
import { mcpClient } from "./client";

// By path. An edit outlives its dialog, which one Escape closes. It may hold a key, so it is never stored.
const useEdits = create<Record<string, { text: string; was: string } | undefined>>(() => ({}));

const blank = '{\n  "mcpServers": {\n  }\n}\n';
const pauseMs = 400;

type Props = { project: string; file: McpFile; onSaved: () => void; onClose: () => void };

/** One file's text, checked as it is typed. */
export function SourceEditor({ project, file: { source, path }, onSaved, onClose }: Props) {
  const [reads, setReads] = useState(0);
  const read = useAnswer(`${reads}`, (signal) => mcpClient.readMcpSource({ project, source }, { signal }));
  const edit = useEdits((edits) => edits[path]);
  const was = edit?.was ?? read.answer?.text ?? "";
  const text = edit?.text ?? (was || blank);
  const forget = () => useEdits.setState({ [path]: undefined });

  const [settled, settle] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => settle(text), pauseMs);
    return () => clearTimeout(timer);
  }, [text]);
  const checked = useAnswer(read.answer !== undefined && settled === text && `${reads} ${text}`, (signal) =>
    mcpClient.saveMcpSource({ project, source, text, was, checkOnly: true }, { signal }),
  );
  const problems = checked.problem ? [checked.problem] : (checked.answer?.problems ?? []);
  const current = settled === text && !checked.loading;

  async function save() {
    // A text area has no carriage returns, so a file that had them gets them back.
    const whole = was.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
    const [first] = (await mcpClient.saveMcpSource({ project, source, text: whole, was })).problems;
    if (first) throw refusal("Nothing was saved.", first.message);
    forget();
    onSaved();
  }

  return (
    <FormDialog
      title="Edit MCP servers"
      verb="Save"
      className="w-3xl"
      disabled={!edit || (current && problems.length > 0)}
      onSubmit={save}
      onClose={onClose}
    >
      <div className="flex min-h-7 items-center justify-between gap-3">
        <p className="wrap-anywhere text-muted text-xs">{path}</p>
        {edit && (
          <Button
            className="shrink-0"
            onClick={({ currentTarget }) => {
              currentTarget.form?.querySelector("textarea")?.focus();
              forget();
              setReads(reads + 1);
            }}
          >
            Drop my changes
          </Button>
        )}
      </div>
      {read.problem && <ProblemNotice problem={read.problem} />}
      {read.answer ? (
        <textarea
          // biome-ignore lint/a11y/noAutofocus: it is all that the dialog is for, and comes after that opens
          autoFocus
          aria-label="The file's text"
          aria-invalid={problems.length > 0}
          spellCheck={false}
          wrap="off"
          value={text}
          onChange={(event) => useEdits.setState({ [path]: { text: event.target.value, was } })}
          className="field block h-[min(24rem,42dvh)] resize-none bg-sunken py-2 font-mono text-xs/5"
        />
      ) : (
        !read.problem && <Placeholder loading>Reading the file</Placeholder>
      )}
      {problems.map(({ message, fix }) => (
        // It comes and goes as the user types, so it doesn't interrupt as an alert would.
        <Notice key={message} tone="caution" title={message}>
          {fix}
        </Notice>
      ))}
    </FormDialog>
  );
}
