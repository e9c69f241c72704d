import { useState } from "react";
import { counted } from "../changes/words";
import { FormDialog } from "../design/FormDialog";
import { Notice, ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { RunState, type Session } from "../gen/sdk/pb/session_pb";
import { MergedChange, type MergedFile, MergedState, type MergePlan } from "../gen/sdk/pb/worktree_pb";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { folderName } from "../projects/project";
import { openSession, useSessions } from "../sessions/store";
import { report } from "../shell/receipt";
import { type PlannedFile, PlannedFiles } from "../tools/PlannedFiles";
import { worktreesClient } from "./client";
import { offerMerge, offerRemoval } from "./offer";

/** The preview of a worktree's merge. It merges what it shows, or has the agent resolve the conflicts. */
export default function MergeDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const { id, title, project } = session;
  const running = useSessions(({ list }) => list?.find((one) => one.id === id)?.state === RunState.RUNNING);
  const [message, setMessage] = useState("");
  const [tries, setTries] = useState(0);
  const { answer, problem, loading } = useAnswer(`${tries} ${running}`, (signal) =>
    worktreesClient.mergeWorktree({ session: id }, { signal }),
  );
  const plan = loading ? undefined : answer?.plan;
  const conflicts = plan?.files.some(({ state }) => state === MergedState.CONFLICT);

  async function merge() {
    const { setAside } = await worktreesClient
      .mergeWorktree({ session: id, plan: plan?.id, message })
      .catch((thrown) => {
        setTries(tries + 1);
        throw thrown;
      });
    report({
      title: `Merged into ${plan?.into}.`,
      detail: setAside.join("\n") || "The session can go on in its worktree, and merge again.",
      undo: { text: "Remove the worktree…", run: () => offerRemoval(session) },
    });
  }

  async function resolve() {
    const { prompt } = await worktreesClient.catchUpWorktree({ session: id });
    if (!prompt) return offerMerge(session);
    await client.send({ session: id, literal: prompt, attended: true });
    openSession(id);
  }

  return (
    <FormDialog
      title={`Merge into ${folderName(project)}`}
      verb={conflicts ? "Have the agent resolve it" : "Merge"}
      className="w-2xl"
      disabled={running || !plan || !(conflicts || (hasWork(plan) && !plan.obstacle))}
      onSubmit={conflicts ? resolve : merge}
      onClose={onClose}
    >
      <div aria-busy={loading} className="h-[min(24rem,100vh-17rem)] min-h-24 space-y-2 overflow-y-auto">
        {running && <Notice tone="caution" title="The session is running. Stop it first, or wait for it." />}
        {loading ? (
          <Placeholder loading>Working out the merge</Placeholder>
        ) : (
          problem && <ProblemNotice problem={problem} />
        )}
        {plan && <Plan plan={plan} />}
      </div>
      {plan && plan.uncommitted > 0 && !plan.obstacle && (
        <label className="flex items-center gap-3">
          <span className="shrink-0 text-muted">Commit message</span>
          <input
            value={message}
            placeholder={title}
            onChange={(event) => setMessage(event.target.value)}
            className="field"
          />
        </label>
      )}
    </FormDialog>
  );
}

const hasWork = ({ commits, uncommitted }: MergePlan) => commits + uncommitted > 0;

function Plan({ plan }: { plan: MergePlan }) {
  const { into, commits, uncommitted, obstacle, files, leftOut } = plan;
  const work = [
    commits > 0 && counted(commits, "commit"),
    uncommitted > 0 && counted(uncommitted, "uncommitted file"),
  ];
  return (
    <>
      {obstacle && (
        <Notice tone="caution" title={obstacle.message}>
          {obstacle.fix}
        </Notice>
      )}
      {!hasWork(plan) && <Placeholder>There is nothing to merge: {into} has all the work.</Placeholder>}
      {hasWork(plan) && !obstacle && (
        <p className="wrap-anywhere">
          This merges {work.filter(Boolean).join(" and ")} into <code>{into}</code>. Your own uncommitted
          changes stay as they are.
        </p>
      )}
      {leftOut.length > 0 && (
        <Notice tone="plain" title="Private files and nested repositories stay in the worktree.">
          {leftOut.join(", ")}
        </Notice>
      )}
      {files.length > 0 && <PlannedFiles files={files.map(planned)} />}
    </>
  );
}

type Look = Pick<PlannedFile, "word" | "ink">;

const changes: Partial<Record<MergedChange, Look>> = {
  [MergedChange.ADD]: { word: "Add", ink: "text-good" },
  [MergedChange.DELETE]: { word: "Delete", ink: "text-bad" },
};

const states: Partial<Record<MergedState, Look>> = {
  [MergedState.CONFLICT]: { word: "Conflict", ink: "text-accent" },
  [MergedState.BLOCKED]: { word: "Blocked", ink: "text-bad" },
};

function planned({ path, change, state, why, diff }: MergedFile): PlannedFile {
  const look = states[state] ?? changes[change] ?? { word: "Modify", ink: "text-blue" };
  return { path, diff, why: why && `${why}.`, ...look };
}
