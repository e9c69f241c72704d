import { createClient } from "@connectrpc/connect";
import { useEffect, useState } from "react";
import { ProcessService } from "../gen/host/api/apipb/processes_pb";
import { platform } from "../host/client";
import { useAnswer } from "../host/useAnswer";

export const processClient = createClient(ProcessService, platform.transport);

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
