import { FolderMinus, GitMerge } from "lucide-react";
import { lazy } from "react";
import type { Session } from "../gen/sdk/pb/session_pb";
import type { Action } from "../palette/action";
import { present } from "../shell/modal";

const MergeDialog = lazy(() => import("./MergeDialog"));
const RemoveDialog = lazy(() => import("./RemoveDialog"));

export const offerMerge = (session: Session) =>
  present((close) => <MergeDialog session={session} onClose={close} />);

/** With `deleting`, the session is deleted too. */
export const offerRemoval = (session: Session, deleting = false) =>
  present((close) => <RemoveDialog session={session} deleting={deleting} onClose={close} />);

/** What can be done with a session's worktree, if it has one. */
export function worktreeActions(session: Session): Action[] {
  if (!session.worktree) return [];
  const merge = {
    title: "Merge the worktree…",
    icon: GitMerge,
    command: "/merge",
    run: () => offerMerge(session),
  };
  const remove = { title: "Remove the worktree…", icon: FolderMinus, run: () => offerRemoval(session) };
  return session.worktree.gone ? [remove] : [merge, remove];
}
