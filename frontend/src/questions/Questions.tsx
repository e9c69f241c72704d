import { useShallow } from "zustand/react/shallow";
import type { ToolCall } from "../gen/sdk/pb/message_pb";
import { useTranscript } from "../transcript/store";
import { QuestionView } from "./QuestionView";

/** The questions that hold up a call. */
export function Questions({ call }: { call: ToolCall }) {
  const open = useTranscript(
    useShallow(({ questions }) => questions.filter(({ callId }) => callId === call.id)),
  );
  return open.map((question) => <QuestionView key={question.id} question={question} call={call} />);
}
