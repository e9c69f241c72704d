import { useSend } from "../composer/useSend";
import { useAction } from "../host/useAction";
import { revisit } from "../sessions/store";

/** For a button that starts the next run with a set text, and leaves the draft alone. */
export function useGoOn(text = "Continue.") {
  const send = useSend();
  const { act, busy, problem } = useAction();
  return { goOn: () => act(() => send({ text }).then(revisit)), busy, problem };
}
