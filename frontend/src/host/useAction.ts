import { useState } from "react";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { problemOf } from "./problem";

/** Tracks calls that the user asked for: whether one is under way, and why the last one failed. */
export function useAction() {
  const [pending, setPending] = useState(0);
  const [problem, setProblem] = useState<Problem>();
  async function act(action: () => Promise<unknown>) {
    setPending((n) => n + 1);
    setProblem(undefined);
    try {
      await action();
    } catch (thrown) {
      setProblem(problemOf(thrown));
    } finally {
      setPending((n) => n - 1);
    }
  }
  return { act, busy: pending > 0, problem, dismiss: () => setProblem(undefined) };
}
