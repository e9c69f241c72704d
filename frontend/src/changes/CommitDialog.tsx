import { useState } from "react";
import { Button } from "../design/Button";
import { Dialog } from "../design/Dialog";
import { Notice, ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { Spinner } from "../design/Spinner";
import { ChangeScope } from "../gen/host/api/apipb/changes_pb";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { useAnswer } from "../host/useAnswer";
import { revisit } from "../sessions/store";
import { reportBriefly } from "../shell/receipt";
import { remember, useRemembered } from "../storage/remembered";
import { useRunning } from "../transcript/store";
import { CommitFiles } from "./CommitFiles";
import { changesClient } from "./client";
import { ownershipBy } from "./ownership";
import { useCommit } from "./useCommit";
import { counted, keyOf, noRepository } from "./words";

export default function CommitDialog({ session, onClose }: { session: string; onClose: () => void }) {
  const draft = `commit:${session}`;
  const message = useRemembered(draft);
  const running = useRunning();
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  const { commit, busy, tries, failure, problem } = useCommit(session);
  // It is read again after a failure, since a hook may have rewritten files.
  const { answer, problem: unlisted } = useAnswer(`${tries} ${running}`, async (signal) => {
    const list = (scope: ChangeScope) => changesClient.listChanges({ session, scope }, { signal });
    const [tree, own] = await Promise.all([list(ChangeScope.TREE), list(ChangeScope.UNSPECIFIED)]);
    return { tree, own: ownershipBy(own.changes?.files ?? []) };
  });
  const files = answer?.tree.changes?.files ?? [];
  // The session's own files are chosen at first. The user's other work is committed only if they tick it.
  const isChosen = (file: ChangedFile) =>
    !file.git?.uncommittable && (choices[keyOf(file)] ?? answer?.own(file).sure ?? false);
  const chosen = files.filter(isChosen);
  const ready = chosen.length > 0 && message.trim() !== "" && !running;

  async function submit(unsigned = false) {
    const output = ready && !busy ? await commit({ files: chosen, message, unsigned }) : undefined;
    if (output === undefined) return;
    remember(draft, "");
    revisit(session);
    reportBriefly({
      title: "Committed.",
      detail: output.match(/^\[.+ [0-9a-f]{7,}\] .*\n(?: .+ changed.*)?/m)?.[0],
    });
    onClose();
  }

  const branch = answer?.tree.branch;
  const detached = /^[0-9a-f]{12}$/.test(branch ?? "");
  return (
    <Dialog
      title={branch && !detached ? `Commit to ${branch}` : "Commit"}
      className="w-2xl"
      onClose={onClose}
    >
      <form
        className="space-y-3 pt-px"
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        <textarea
          data-autofocus
          aria-label="Commit message"
          placeholder="Commit message"
          rows={3}
          value={message}
          onChange={(event) => remember(draft, event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit()}
          className="field block h-auto! resize-none py-2"
        />
        {unlisted ? (
          <ProblemNotice problem={unlisted} />
        ) : !answer ? (
          <Placeholder loading>Comparing the files</Placeholder>
        ) : files.length === 0 ? (
          <Placeholder>{answer.tree.noRepository ? noRepository : "Everything is committed."}</Placeholder>
        ) : (
          <CommitFiles
            files={files}
            more={answer.tree.changes?.more ?? 0}
            isChosen={isChosen}
            remarkOn={(file) => answer.own(file).remark}
            onChoose={(some, on) =>
              setChoices({ ...choices, ...Object.fromEntries(some.map((file) => [keyOf(file), on])) })
            }
          />
        )}
        {detached && (
          <Notice tone="caution" title="Git is on no branch.">
            A commit here is easily lost. To keep it, first run git switch -c NAME in the terminal.
          </Notice>
        )}
        {running && <Notice tone="caution" title="The session is running. Stop it first, or wait for it." />}
        {problem && <ProblemNotice problem={problem} />}
        {failure && (
          <>
            <Notice tone="bad" title={failure.failure}>
              {failure.fix}
            </Notice>
            <pre
              // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
              tabIndex={0}
              className="panel wrap-anywhere max-h-40 overflow-y-auto! whitespace-pre-wrap px-3 py-2 text-xs/5"
            >
              {failure.output}
            </pre>
          </>
        )}
        <div className="sticky -bottom-5 -mb-5 flex items-center justify-end gap-2 bg-raised pt-1 pb-5">
          <span className="mr-auto flex items-center gap-2 text-muted text-xs">
            {busy && <Spinner />}
            {busy ? "Running git and its hooks" : "Hooks run in the sandbox."}
          </span>
          <Button onClick={onClose}>Cancel</Button>
          {failure?.unsignable && (
            <Button look="outline" disabled={!ready} onClick={() => submit(true)}>
              Commit without a signature
            </Button>
          )}
          <Button type="submit" look="primary" disabled={!ready} aria-busy={busy}>
            Commit {counted(chosen.length, "file")}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
