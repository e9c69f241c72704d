import { useState } from "react";
import { Checkbox } from "../design/Checkbox";
import { FormDialog } from "../design/FormDialog";
import { Notice, ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { Segments } from "../design/Segments";
import { type RewindResponse, RewindScope } from "../gen/host/api/apipb/rewind_pb";
import { RewindAction } from "../gen/sdk/pb/checkpoint_pb";
import { client } from "../host/client";
import { useAnswer } from "../host/useAnswer";
import { revisit } from "../sessions/store";
import { count } from "../sessions/summary";
import { report } from "../shell/receipt";
import { wordsOf, writtenIn } from "../transcript/message";
import { dropPicks } from "../transcript/useRunChoice";
import { redraft } from "../tree/travel";
import { offerUndo } from "./offer";
import { isLeft, RewoundFiles } from "./RewoundFiles";

const scopes = [
  [RewindScope.UNSPECIFIED, "Files and conversation"],
  [RewindScope.FILES, "Files only"],
  [RewindScope.CONVERSATION, "Conversation only"],
] as const;

type Props = { session: string; node: number; undo?: boolean; onDone?: () => void; onClose: () => void };

/** The preview of a rewind or of its undoing. It does what it shows, and no more. */
export default function RewindDialog({ session, node, undo = false, onDone, onClose }: Props) {
  const [scope, setScope] = useState<RewindScope>(RewindScope.UNSPECIFIED);
  const [force, setForce] = useState(false);
  const request = { session, node, undo, scope, force };
  const {
    answer: preview,
    problem,
    loading,
  } = useAnswer(`${scope} ${force}`, (signal) =>
    client.rewind({ ...request, preview: true, diffs: true }, { signal }),
  );
  const conflicts = preview?.files.some(({ action }) => action === RewindAction.CONFLICT);
  const changes = preview && (preview.conversation || !preview.files.every(isLeft));
  const forcible = scope !== RewindScope.CONVERSATION && (force || conflicts || (problem && !undo));

  async function rewind() {
    const done = await client.rewind({ ...request, node: preview?.node, plan: preview?.plan });
    revisit(session);
    onDone?.();
    if (done.conversation) dropPicks(session);
    const withdraw = done.conversation && done.draft ? await redraft(session, done.draft) : undefined;
    report({
      title: headline(done, undo),
      detail: outcome(done),
      undo:
        done.rewind && !undo
          ? { text: "Undo", run: () => offerUndo(session, done.rewind, withdraw) }
          : undefined,
    });
  }

  return (
    <FormDialog
      title={undo ? "Undo the rewind" : "Rewind"}
      verb={undo ? "Undo the rewind" : "Rewind"}
      className="mt-[max(1.5rem,50vh-19rem)] w-2xl"
      disabled={loading || !changes}
      onSubmit={rewind}
      onClose={onClose}
    >
      {!undo && (
        <>
          <p className="h-5 truncate text-muted">
            {preview?.draft && (
              <>
                Back to before <q className="text-ink">{wordsOf(writtenIn(preview.draft)).slice(0, 200)}</q>
              </>
            )}
          </p>
          <Segments name="What to rewind" value={scope} choices={scopes} onChoose={setScope} />
        </>
      )}
      <div
        aria-busy={loading}
        className="max-h-[min(24rem,100vh-18.5rem)] min-h-24 space-y-2 overflow-y-auto"
      >
        {loading ? (
          <Placeholder loading>Comparing the files</Placeholder>
        ) : (
          <>
            {problem && <ProblemNotice problem={problem} />}
            {preview && <Plan preview={preview} undo={undo} scope={scope} />}
          </>
        )}
      </div>
      {forcible && (
        <Checkbox checked={force} onChange={setForce}>
          Overwrite conflicts, and go on without copies that are gone
        </Checkbox>
      )}
    </FormDialog>
  );
}

function Plan({ preview, undo, scope }: { preview: RewindResponse; undo: boolean; scope: RewindScope }) {
  const { conversation, files, unrecorded, pinned, unpinned } = preview;
  const moves = undo
    ? "The conversation returns to where it was."
    : "The conversation goes back, and what you leave stays as a branch.";
  const still =
    scope === RewindScope.CONVERSATION
      ? "The files stay as they are."
      : "There is no change to files to take back.";
  return (
    <>
      <p>
        {conversation ? moves : "The conversation stays where it is."} {files.length === 0 && still}
      </p>
      {pinned.length + unpinned.length > 0 && <p>Your pinned rules stay as they are now.</p>}
      {unrecorded.length > 0 && (
        <Notice tone="caution" title="Some changes can't be taken back.">
          {unrecorded.join("\n")}
        </Notice>
      )}
      {files.length > 0 && <RewoundFiles files={files} />}
    </>
  );
}

function headline({ rewind, files }: RewindResponse, undo: boolean): string {
  if (files.some(({ failed }) => failed)) return "Some files couldn't be written.";
  if (!rewind) return "Nothing was changed.";
  return undo ? "The rewind is undone." : "Rewound.";
}

const named = 5;

/** A file may have changed since the preview, so this names those that were left. */
function outcome({ files }: RewindResponse): string {
  const left = files.filter(isLeft);
  const changed = files.length - left.length;
  const names = left.slice(0, named).map(({ path }) => path);
  if (left.length > named) names.push(`and ${count(left.length - named)} more`);
  const first =
    changed === 0 ? "No file changed." : `${count(changed)} ${changed === 1 ? "file" : "files"} changed.`;
  return left.length > 0 ? `${first} Left alone: ${names.join(", ")}.` : first;
}
