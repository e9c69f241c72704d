import { Undo2, X } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { Button } from "../design/Button";
import { Notice, ProblemNotice } from "../design/Notice";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { problemOf, refusal } from "../host/problem";
import { offerUndo } from "../rewind/offer";
import { isLeft } from "../rewind/RewoundFiles";
import { useOnVisit } from "../sessions/store";
import { changesClient } from "./client";
import { refreshChanges } from "./useChanges";
import { counted, textOf } from "./words";

/** Reverts, and a notice that undoes them one by one, the latest first. `settle` moves the focus off what may go. */
export function useRevert(session: string, settle: () => void) {
  const [done, setDone] = useState<{ title: string; node: number }[]>([]);
  const [problem, setProblem] = useState<Problem>();
  const busy = useRef(false);
  useOnVisit(() => {
    setDone([]);
    setProblem(undefined);
  });

  const act = useCallback(
    async (action: () => Promise<void>) => {
      if (busy.current) return;
      busy.current = true;
      setProblem(undefined);
      settle();
      await action().catch((thrown) => setProblem(problemOf(thrown)));
      busy.current = false;
      refreshChanges();
    },
    [settle],
  );

  const revert = useCallback(
    (file: ChangedFile, hunk: number) =>
      act(async () => {
        const { rewind } = await changesClient.revert({ session, file, hunk });
        const title = `${file.before ? "Reverted" : "Deleted"} ${hunk ? "a part of " : ""}${textOf(file.path)}.`;
        setDone((earlier) => [...earlier, { title, node: rewind }]);
      }),
    [act, session],
  );

  async function undo(node: number) {
    const { files } = await client.rewind({ session, undo: true, node, preview: true });
    // The dialog shows what is in the way, and can overwrite it.
    if (files.some(isLeft)) return offerUndo(session, node);
    const left = (await client.rewind({ session, undo: true, node })).files.find(isLeft);
    if (left) throw refusal(`${left.path} was left alone: ${left.why}.`, "Choose Undo again to see why.");
    setDone((all) => all.filter((one) => one.node !== node));
  }

  const last = done.at(-1);
  function dismiss() {
    settle();
    if (problem) setProblem(undefined);
    else setDone([]);
  }
  const close = (
    <Button label="Close this notice" onClick={dismiss}>
      <X className="size-3.5" />
    </Button>
  );
  const notice = problem ? (
    <ProblemNotice problem={problem} action={close} />
  ) : (
    last && (
      <Notice
        tone="plain"
        icon={Undo2}
        title={last.title}
        action={
          <div className="flex gap-1">
            <Button look="outline" onClick={() => act(() => undo(last.node))}>
              Undo
            </Button>
            {close}
          </div>
        }
      >
        {done.length > 1 && `${counted(done.length, "revert")} so far. Undo takes back the last.`}
      </Notice>
    )
  );
  return { revert, notice };
}
