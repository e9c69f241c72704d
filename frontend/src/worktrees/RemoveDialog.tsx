import { counted } from "../changes/words";
import { FormDialog } from "../design/FormDialog";
import { Notice, ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import type { Session } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { folderName } from "../projects/project";
import { openSession, useSessions } from "../sessions/store";
import { titleOf } from "../sessions/summary";
import { report } from "../shell/receipt";
import { worktreesClient } from "./client";

type Props = { session: Session; deleting: boolean; onClose: () => void };

/** Says what work is unmerged, before a worktree is removed or its session is deleted. */
export default function RemoveDialog({ session, deleting, onClose }: Props) {
  const { id, project } = session;
  const { answer, problem, loading } = useAnswer(id, (signal) =>
    worktreesClient.removeWorktree({ session: id, preview: true }, { signal }),
  );
  const { warning = "", others = 0 } = answer ?? {};
  const stays = deleting && others > 0;

  async function remove() {
    const request = { session: id, unmerged: warning !== "" };
    const removed = await (deleting
      ? client.deleteSession(request)
      : worktreesClient.removeWorktree(request));
    // Leaving the session clears any receipt, so that comes first.
    if (deleting && useSessions.getState().open === id) openSession("");
    if (!stays) report({ title: "The worktree is removed.", detail: removed.warning });
  }

  const sessions = others > 0 ? `This session and ${counted(others, "other")} go` : "The session goes";
  return (
    <FormDialog
      title={deleting ? "Delete this session?" : "Remove this worktree?"}
      verb={deleting ? "Delete" : "Remove"}
      disabled={!answer}
      onSubmit={remove}
      onClose={onClose}
    >
      <p className="wrap-anywhere font-medium">{titleOf(session)}</p>
      {loading && <Placeholder loading>Looking for unmerged work</Placeholder>}
      {problem && <ProblemNotice problem={problem} />}
      {answer && (
        <p className="text-muted">
          {deleting && "Its conversation goes for good. "}
          {stays
            ? "Its worktree stays, since another session works there."
            : "The worktree's folder is deleted, with the ignored files in it. "}
          {!deleting && `${sessions} on in ${folderName(project)}.`}
        </p>
      )}
      {warning && !stays && (
        <Notice tone="caution" title="Some of its work isn't merged.">
          {warning}
        </Notice>
      )}
    </FormDialog>
  );
}
