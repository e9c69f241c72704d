import { useEffect, useEffectEvent, useState } from "react";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { painted } from "../shell/painted";
import { problemOf } from "./problem";

/**
 * Asks the host something whenever `key` changes, and not while it is false.
 * The last answer stays until the next comes.
 */
export function useAnswer<Answer>(key: string | false, ask: (signal: AbortSignal) => Promise<Answer>) {
  const [got, setGot] = useState<{ to?: string; answer?: Answer; problem?: Problem }>({});
  const question = useEffectEvent(ask);
  useEffect(() => {
    if (key === false) return;
    const left = new AbortController();
    const { signal } = left;
    const asked = painted.then(() => (signal.aborted ? undefined : question(signal)));
    asked.then(
      (answer) => signal.aborted || setGot({ to: key, answer }),
      (thrown) => signal.aborted || setGot({ to: key, problem: problemOf(thrown) }),
    );
    return () => left.abort();
  }, [key]);
  return { answer: got.answer, problem: got.problem, loading: key !== false && got.to !== key };
}
