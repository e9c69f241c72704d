import { Spinner } from "../design/Spinner";
import { McpStatus } from "../gen/host/api/apipb/mcp_pb";

const still = { dot: "border border-edge", ink: "text-muted" };
const waiting = { dot: "bg-accent", ink: "text-accent" };
const wrong = { dot: "bg-bad", ink: "text-bad" };

const looks: Record<McpStatus, { word: string; dot: string; ink: string }> = {
  [McpStatus.UNSPECIFIED]: { word: "unknown", ...still },
  [McpStatus.NEW]: { word: "not started yet", ...still },
  [McpStatus.STARTING]: { word: "starting", ...still },
  [McpStatus.READY]: { word: "ready", dot: "border-2 border-good", ink: "text-muted" },
  [McpStatus.RUNNING]: { word: "running", dot: "bg-good", ink: "text-good" },
  [McpStatus.FAILED]: { word: "failed", ...wrong },
  [McpStatus.NEEDS_SIGN_IN]: { word: "needs a sign-in", ...waiting },
  [McpStatus.NEEDS_GRANT]: { word: "needs a grant", ...waiting },
  [McpStatus.UNTRUSTED]: { word: "waits for approval", ...waiting },
  [McpStatus.OFF]: { word: "off", ...still },
  [McpStatus.INVALID]: { word: "has a mistake", ...wrong },
  [McpStatus.OVERRIDDEN]: { word: "overridden", ...still },
};

export function Status({ status }: { status: McpStatus }) {
  const { word, dot, ink } = looks[status];
  return (
    <span className={`flex shrink-0 items-center gap-1.5 text-xs ${ink}`}>
      {status === McpStatus.STARTING ? <Spinner /> : <span className={`size-2 rounded-full ${dot}`} />}
      {word}
    </span>
  );
}

/** Whether the host would start a server in this state. */
export const canStart = (status: McpStatus) =>
  ![McpStatus.UNTRUSTED, McpStatus.OFF, McpStatus.INVALID, McpStatus.OVERRIDDEN].includes(status);
