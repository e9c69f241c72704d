import { useShallow } from "zustand/react/shallow";
import type { ToolCall } from "../gen/sdk/pb/message_pb";
import { useTranscript } from "../transcript/store";
import { FormView } from "./FormView";
import { QuestionView } from "./QuestionView";

/** The questions that hold up a call. With no call, they are those of a hook or a slash command. */
export function Questions({ call }: { call?: ToolCall }) {
  const open = useTranscript(
    useShallow(({ questions }) => questions.filter(({ callId }) => callId === (call?.id ?? ""))),
  );
  return open.map((question) =>
    question.plugin ? (
      <FormView key={question.id} question={question} />
    ) : (
      <QuestionView key={question.id} question={question} call={call} />
    ),
  );
}
