import { FolderGit2, Laptop } from "lucide-react";
import { counted } from "../changes/words";
import { Menu } from "../design/Menu";
import { Spinner } from "../design/Spinner";
import { useAnswer } from "../host/useAnswer";
import { useProject } from "../projects/project";
import { useWorktreeChoice } from "./choice";
import { worktreesClient } from "./client";

const inFolder = { value: "folder", text: "In the folder", detail: "Changes your own files" };
const inWorktree = {
  value: "worktree",
  text: "In a new worktree",
  detail: "Works apart on a git branch, until you merge it",
};

/** Chooses where in its project a new session works. `making` says that its first message is on its way. */
export function WorktreePicker({ making }: { making: boolean }) {
  const project = useProject();
  const { wanted, choose } = useWorktreeChoice();
  if (!project) return null;
  const { value, text } = wanted ? inWorktree : inFolder;
  return (
    <>
      <div className="shrink-0">
        <Menu
          name="Work"
          icon={wanted ? FolderGit2 : Laptop}
          text={text}
          value={value}
          choices={[inFolder, inWorktree]}
          onChoose={(chosen) => choose(chosen === inWorktree.value)}
        />
      </div>
      {wanted && <Start key={project} project={project} making={making} />}
    </>
  );
}

function Start({ project, making }: { project: string; making: boolean }) {
  const { answer, problem } = useAnswer(project, (signal) =>
    worktreesClient.surveyWorktree({ project }, { signal }),
  );
  const { branch, uncommitted = 0 } = answer?.from ?? {};
  const behind = uncommitted > 0 ? `, without your changes to ${counted(uncommitted, "file")}` : "";
  const from = answer && `From ${branch || "the latest commit"}${behind}`;
  const text = making ? "Making the worktree…" : (problem?.message ?? from);
  return (
    <>
      {making && <Spinner />}
      <p
        aria-live="polite"
        title={text}
        className={`truncate text-xs ${problem ? "text-bad" : "text-muted"}`}
      >
        {text}
      </p>
    </>
  );
}
