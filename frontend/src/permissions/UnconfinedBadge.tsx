import { ShieldOff } from "lucide-react";
import { RunState } from "../gen/sdk/pb/session_pb";
import { useTerms } from "../projects/terms";
import { useTranscript } from "../transcript/store";

export function UnconfinedBadge() {
  const nextRun = useTerms()?.unconfined;
  // A run keeps the terms that it started with, whatever the settings say since.
  const thisRun = useTranscript(({ state, start }) => state === RunState.RUNNING && start?.unconfined);
  if (!nextRun && !thisRun) return null;
  return (
    <span
      role="status"
      title="Your settings take commands out of the sandbox in this project. They can do all that you can."
      className="flex h-6 shrink-0 items-center gap-1.5 rounded-full border border-bad/20 bg-bad-wash px-2.5 font-medium text-bad text-xs"
    >
      <ShieldOff className="size-3.5" />
      Shell unconfined
    </span>
  );
}
