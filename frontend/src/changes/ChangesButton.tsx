import { FileDiff } from "lucide-react";
import { Button } from "../design/Button";
import { ChangeScope } from "../gen/host/api/apipb/changes_pb";
import type { Session } from "../gen/sdk/pb/session_pb";
import { keysText } from "../palette/action";
import { shortcuts } from "../palette/shortcuts";
import { count } from "../sessions/summary";
import { usePane } from "../shell/pane";
import { toggleChanges } from "./shown";
import { useChanges } from "./useChanges";
import { counted } from "./words";

/** Opens the pane, and counts the files that the session has changed. */
export function ChangesButton({ session: { id, stranded, worktree } }: { session: Session }) {
  const { listed } = useChanges(
    stranded || worktree?.gone ? undefined : { session: id, scope: ChangeScope.UNSPECIFIED, brief: true },
  );
  const files = listed?.files ?? 0;
  return (
    <Button
      aria-label={files > 0 ? `Changes: ${counted(files, "file")}` : "Changes"}
      title={`Changes (${keysText(shortcuts.changes.keys)})`}
      aria-expanded={usePane() === "changes"}
      onClick={toggleChanges}
      className="-mr-1.5 shrink-0 gap-1! px-1.5! text-xs tabular-nums"
    >
      <FileDiff />
      {files > 0 && count(files)}
    </Button>
  );
}
