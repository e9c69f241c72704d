import { FileDiff } from "lucide-react";
import { Button } from "../design/Button";
import { ChangeScope } from "../gen/host/api/apipb/changes_pb";
import { useAnswer } from "../host/useAnswer";
import { useSessions } from "../sessions/store";
import { LineCounts } from "../tools/DiffView";
import { changesClient } from "./client";
import { showTurn } from "./shown";
import { counted } from "./words";

/** Sums up the turn that ended at a node, and opens its diff. Its height is the same before the answer comes. */
export function TurnChanges({ node }: { node: number }) {
  const session = useSessions((state) => state.open);
  const { answer, loading } = useAnswer(`${session} ${node}`, (signal) =>
    changesClient.listChanges({ session, scope: ChangeScope.TURN, node, brief: true }, { signal }),
  );
  return (
    <div className="my-3 h-7">
      {!loading && (
        <Button look="outline" onClick={() => showTurn(node)} className="gap-2! font-normal!">
          <FileDiff className="size-3.5 text-muted" />
          {answer?.files ? `${counted(answer.files, "file")} changed ` : "Changes"}
          {answer && answer.added + answer.removed > 0 && <LineCounts {...answer} />}
        </Button>
      )}
    </div>
  );
}
