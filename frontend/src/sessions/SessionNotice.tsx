import { Archive, FolderX } from "lucide-react";
import { Button } from "../design/Button";
import { Notice } from "../design/Notice";
import type { Session } from "../gen/sdk/pb/session_pb";
import { attempt } from "../shell/receipt";
import { offerRemoval } from "../worktrees/offer";
import { mark } from "./mark";
import { relink } from "./relink";

/** Says that the open session has lost its folder or its worktree, or is archived. */
export function SessionNotice({ session }: { session: Session }) {
  const { id, project, stranded, archived, worktree } = session;
  const button = (text: string, run: () => unknown) => (
    <Button look="outline" onClick={() => attempt(run)}>
      {text}
    </Button>
  );
  if (stranded) {
    return (
      <Notice
        tone="caution"
        icon={FolderX}
        title="This session's folder has gone."
        action={button("Relink…", () => relink(project))}
      >
        It was {project}. Say where it is now, and all of its sessions follow.
      </Notice>
    );
  }
  if (worktree?.gone) {
    return (
      <Notice
        tone="caution"
        icon={FolderX}
        title="This session's worktree has gone."
        action={button("Go on without it…", () => offerRemoval(session))}
      >
        It was {worktree.folder}. The session can go on in the project's own folder.
      </Notice>
    );
  }
  if (!archived) return null;
  return (
    <Notice
      tone="plain"
      icon={Archive}
      title="This session is archived."
      action={button("Unarchive", () => mark(id, { case: "archived", value: false }))}
    />
  );
}
