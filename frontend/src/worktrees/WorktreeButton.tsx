import { FolderGit2, GitMerge } from "lucide-react";
import { Button } from "../design/Button";
import type { Session } from "../gen/sdk/pb/session_pb";
import { offerMerge } from "./offer";

/** Names a session's worktree, and opens its merge. */
export function WorktreeButton({ session }: { session: Session }) {
  const { worktree } = session;
  if (!worktree) return null;
  return (
    <>
      <span
        title={`A worktree, in ${worktree.folder}`}
        className="flex @max-3xl:hidden min-w-4 shrink-4 items-center gap-1.5 text-muted text-xs"
      >
        <FolderGit2 className="size-3.5" />
        <span className="truncate">{worktree.branch}</span>
      </span>
      <Button
        look="outline"
        aria-haspopup="dialog"
        title={`Merge the worktree on ${worktree.branch}`}
        className="shrink-0"
        disabled={worktree.gone || session.stranded}
        onClick={() => offerMerge(session)}
      >
        <GitMerge className="size-3.5" />
        <span className="@max-xl:sr-only">Merge…</span>
      </Button>
    </>
  );
}
