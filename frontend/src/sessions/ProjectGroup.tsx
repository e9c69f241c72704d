import { timestampMs } from "@bufbuild/protobuf/wkt";
import {
  Archive,
  CircleAlert,
  CirclePause,
  CircleStop,
  Folder,
  FolderGit2,
  FolderSync,
  FolderX,
  Hand,
  Plus,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../design/Button";
import { Spinner } from "../design/Spinner";
import { RunState, type Session } from "../gen/sdk/pb/session_pb";
import { folderName, setProject } from "../projects/project";
import { deferred } from "../shell/deferred";
import { attempt } from "../shell/receipt";
import { sessionActions } from "./actions";
import { relink } from "./relink";
import { openSession } from "./store";
import { age, titleOf } from "./summary";
import { useUnread } from "./useKept";

const ActionMenu = deferred(() => import("../design/ActionMenu"));

const archived = { name: "Archived", icon: <Archive className="size-3.5 text-muted" /> };

const waiting = { name: "Waiting for you", icon: <Hand className="size-3.5 text-accent" /> };

const unread = {
  name: "Finished, and not yet seen",
  icon: <span className="block size-2 rounded-full bg-accent" />,
};

const marks: Partial<Record<RunState, { name: string; icon: ReactNode }>> = {
  [RunState.RUNNING]: { name: "Running", icon: <Spinner /> },
  [RunState.STOPPED]: { name: "Stopped", icon: <CircleStop className="size-3.5 text-muted" /> },
  [RunState.PAUSED]: { name: "Paused", icon: <CirclePause className="size-3.5 text-muted" /> },
  [RunState.FAILED]: { name: "Failed", icon: <CircleAlert className="size-3.5 text-bad" /> },
  [RunState.INTERRUPTED]: { name: "Interrupted", icon: <CirclePause className="size-3.5 text-accent" /> },
};

const step = 12;

type Props = { project: string; sessions: Session[]; open: string; now: number };

export function ProjectGroup({ project, sessions, open, now }: Props) {
  const [limit, setLimit] = useState(step);
  const name = folderName(project);
  const gone = sessions[0]?.stranded;
  function startHere() {
    setProject(project);
    openSession("");
  }
  return (
    <div>
      <div className="flex items-center gap-2 pl-2 text-muted">
        {gone ? <FolderX className="text-accent" /> : <Folder />}
        <h2 title={project} className="flex-1 truncate font-medium">
          {name}
        </h2>
        {gone && <span className="text-xs">Folder gone</span>}
        {gone ? (
          <Button label={`Relink ${name}`} onClick={() => attempt(() => relink(project))}>
            <FolderSync className="size-3.5" />
          </Button>
        ) : (
          <Button label={`New session in ${name}`} onClick={startHere}>
            <Plus className="size-3.5" />
          </Button>
        )}
      </div>
      <ul aria-label={name} className="space-y-px">
        {sessions
          .filter(({ id, waiting }, i) => i < limit || id === open || waiting)
          .map((session) => (
            <SessionItem key={session.id} session={session} current={session.id === open} now={now} />
          ))}
      </ul>
      {sessions.length > limit && (
        <Button className="ml-5.5" onClick={() => setLimit(limit + 4 * step)}>
          Show more
        </Button>
      )}
    </div>
  );
}

function SessionItem({ session, current, now }: { session: Session; current: boolean; now: number }) {
  const unseen = useUnread(session.id) ? unread : undefined;
  const mark = session.waiting ? waiting : session.archived ? archived : (marks[session.state] ?? unseen);
  return (
    <li className="group relative">
      <button
        type="button"
        aria-current={current ? "page" : undefined}
        onClick={() => openSession(session.id)}
        className={`flex h-8 w-full items-center gap-2 rounded-lg px-2 text-left group-hover:bg-hover ${current ? "bg-hover" : ""}`}
      >
        <span className="flex w-4 shrink-0 justify-center">
          {mark && (
            <span role="img" aria-label={mark.name} title={mark.name}>
              {mark.icon}
            </span>
          )}
        </span>
        <span title={session.title} className="flex-1 truncate">
          {titleOf(session)}
        </span>
        {session.worktree && (
          <span role="img" aria-label="In a worktree" title={`In a worktree, on ${session.worktree.branch}`}>
            <FolderGit2 className="size-3.5 text-muted" />
          </span>
        )}
        {session.updated && (
          <span className="min-w-5 text-right text-muted text-xs group-focus-within:opacity-0 group-hover:opacity-0">
            {session.waiting ? (
              <span className="text-accent">waiting</span>
            ) : (
              age(now - timestampMs(session.updated))
            )}
          </span>
        )}
      </button>
      <ActionMenu
        label={`Actions for ${titleOf(session)}`}
        actions={sessionActions(session)}
        className="absolute top-0.5 right-0.5 opacity-0 group-focus-within:opacity-100 group-hover:opacity-100"
      />
    </li>
  );
}
