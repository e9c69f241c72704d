import { Hand } from "lucide-react";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Decision } from "../design/Decision";
import { Exact, ExactBlock } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import type { ToolCall } from "../gen/sdk/pb/message_pb";
import { Choice, type Question } from "../gen/sdk/pb/permission_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { isMcpTool } from "../mcp/names";
import { AllowCommand } from "../permissions/AllowCommand";
import { words } from "../permissions/words";
import { WholeCall } from "../tools/WholeCall";
import { latestTranscript } from "../transcript/store";

type Names = Partial<Record<Choice, string>>;

const names: Names = {
  [Choice.ONCE]: "Once",
  [Choice.SESSION]: "This session",
  [Choice.PROJECT]: "This project",
  [Choice.RUN]: "Run it myself",
  [Choice.NO]: "No",
};
const approvalNames: Names = { ...names, [Choice.ONCE]: "Approve", [Choice.NO]: "Refuse" };

export const elementId = (question: Question) => `question-${question.id}`;

/** An open question. It never takes the focus, so no key meant for the composer can answer it. */
export function QuestionView({ question, call }: { question: Question; call?: ToolCall }) {
  const { id, text, permissions, command, choices } = question;
  const { act, busy, problem } = useAction();
  const approval = permissions.length === 0 && !command;

  function answer(choice: Choice) {
    if (busy) return;
    focusMessageField();
    act(() => client.answer({ session: latestTranscript().session, question: id, choice }));
  }

  return (
    <Decision
      id={elementId(question)}
      icon={Hand}
      title={approval ? text : command ? "Run this yourself?" : "Allow this?"}
      actions={choices.map((choice) => (
        <Button key={choice} look="outline" onClick={() => answer(choice)}>
          {(approval ? approvalNames : names)[choice]}
        </Button>
      ))}
    >
      {approval ? (
        call && <WholeCall call={call} />
      ) : (
        <p className="whitespace-pre-wrap">
          <Exact text={text} />
        </p>
      )}
      {permissions.map((permission) =>
        // A server's grant is its own, so `skep allow` would not give it.
        !call || isMcpTool(call.name) ? (
          <ExactBlock key={words(permission)} text={words(permission)} className="panel" />
        ) : (
          <AllowCommand key={words(permission)} permission={permission} />
        ),
      )}
      {command && <ExactBlock text={command} className="panel" />}
      {problem && <ProblemNotice problem={problem} />}
    </Decision>
  );
}
