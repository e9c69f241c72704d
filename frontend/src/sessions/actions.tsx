import {
  Archive,
  ArchiveRestore,
  CopyPlus,
  Download,
  FolderSync,
  TextCursorInput,
  Trash2,
} from "lucide-react";
import { focusMessageField } from "../composer/MessageField";
import { FormDialog } from "../design/FormDialog";
import { NameDialog } from "../design/NameDialog";
import type { Session } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import type { Action } from "../palette/action";
import { present } from "../shell/modal";
import { fork } from "../tree/travel";
import { offerRemoval, worktreeActions } from "../worktrees/offer";
import { ExportDialog } from "./ExportDialog";
import { mark } from "./mark";
import { relink } from "./relink";
import { titleOf } from "./summary";

/** What can be done with a session as a whole. */
export function sessionActions(session: Session): Action[] {
  const { id, archived, stranded, project } = session;
  const rename = (close: () => void) => (
    <NameDialog
      title="Rename the session"
      field="Title"
      start={session.title}
      onName={(value) => mark(id, { case: "title", value })}
      onClose={close}
    />
  );
  const remove = (close: () => void) => (
    <FormDialog
      title="Delete this session?"
      verb="Delete"
      final
      onSubmit={() => client.deleteSession({ session: id })}
      onClose={close}
    >
      <p className="wrap-anywhere font-medium">{titleOf(session)}</p>
      <p className="text-muted">
        All of its branches go for good. The project's files stay. To only hide it, archive it.
      </p>
    </FormDialog>
  );
  return [
    ...(stranded
      ? [{ title: "Relink to its folder…", icon: FolderSync, command: "/relink", run: () => relink(project) }]
      : []),
    ...worktreeActions(session),
    {
      title: "Rename…",
      icon: TextCursorInput,
      command: "/rename",
      hint: "[title]",
      run: () => present(rename),
      runWith: (value) => mark(id, { case: "title", value }),
    },
    { title: "Clone", icon: CopyPlus, command: "/clone", run: () => fork(id) },
    {
      title: "Export…",
      icon: Download,
      command: "/export",
      run: () => present((close) => <ExportDialog session={session} onClose={close} />),
    },
    {
      title: archived ? "Unarchive" : "Archive",
      icon: archived ? ArchiveRestore : Archive,
      command: archived ? "/unarchive" : "/archive",
      run: () => mark(id, { case: "archived", value: !archived }).then(focusMessageField),
    },
    {
      title: "Delete…",
      icon: Trash2,
      command: "/delete",
      run: () => (session.worktree ? offerRemoval(session, true) : present(remove)),
    },
  ];
}
