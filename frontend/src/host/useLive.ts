import { useEffect, useState } from "react";
import { useAnswer } from "./useAnswer";

const lookMs = 1000;

/** Asks again a moment after each answer, while the page is in sight. */
export function useLive<Answer>(ask: (signal: AbortSignal) => Promise<Answer>) {
  const [look, setLook] = useState(0);
  const { answer, problem, loading } = useAnswer(`${look}`, ask);
  useEffect(() => {
    if (loading) return;
    const timer = setInterval(() => document.hidden || setLook(look + 1), lookMs);
    return () => clearInterval(timer);
  }, [loading, look]);
  return { answer, problem, lookNow: () => setLook((n) => n + 1) };
}
