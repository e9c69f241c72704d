import { type MouseEvent, useMemo, useState } from "react";
import { Button } from "../design/Button";
import { Placeholder } from "../design/Placeholder";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { useAnswer } from "../host/useAnswer";
import { type DiffLine, diffLines } from "../tools/diff";
import { changesClient } from "./client";
import { Hunk } from "./Hunk";
import type { Comment } from "./review";
import { counted, textOf } from "./words";

/** How many lines are drawn at first, and with each click for more. */
export const pageLines = 400;

function hunksOf(diff: string) {
  const headings = [...diff.matchAll(/(?:^|\n)@@ [^@]+@@ ?(.*)/g)];
  const hunks: { lines: DiffLine[]; start: number; heading: string }[] = [];
  let total = 0;
  for (const line of [{ sign: "@", text: "" }, ...diffLines(diff)]) {
    if (line.sign === "@")
      hunks.push({ lines: [], start: total, heading: headings[hunks.length]?.[1] ?? "" });
    else {
      hunks.at(-1)?.lines.push(line);
      total++;
    }
  }
  return { hunks, total };
}

export type Reverting = {
  /** Why nothing can be reverted just now, or "". */
  locked: string;
  onRevert: (file: ChangedFile, hunk: number) => void;
};

/** A double click counts once, since the next button may have slid under the pointer. */
export const once = (act: () => void) => (event: MouseEvent) => event.detail > 1 || act();

type Props = Reverting & { session: string; file: ChangedFile; comments: Comment[] };

export function FileDiff({ session, file, comments, locked, onRevert }: Props) {
  const [room, setRoom] = useState(pageLines);
  // The lines stay with the version that they are of, so a revert is of what was on screen.
  const { answer, problem } = useAnswer(JSON.stringify([file.before, file.after]), async (signal) => ({
    file,
    ...(await changesClient.getDiff({ session, file }, { signal })),
  }));
  const { hunks, total } = useMemo(() => hunksOf(answer?.diff ?? ""), [answer]);
  if (problem) return <Placeholder>{problem.message}</Placeholder>;
  if (!answer) return <Placeholder loading>Reading the diff</Placeholder>;
  const divisible = file.before && file.after && !file.fixed;
  return (
    <div className="pb-1.5">
      {hunks.map(
        ({ lines, start, heading }, i) =>
          start < room &&
          lines.length > 0 && (
            <Hunk
              key={`${lines[0]?.number} ${lines[0]?.now}`}
              session={session}
              path={textOf(file.path)}
              exists={file.after !== undefined}
              lines={lines}
              room={room - start}
              heading={heading}
              comments={comments}
              locked={locked}
              onRevert={divisible ? once(() => onRevert(answer.file, i + 1)) : undefined}
            />
          ),
      )}
      {total > room && (
        <Button className="mx-1.5 mt-1.5" onClick={() => setRoom(room + pageLines)}>
          Show more: {counted(total - room, "line")} to go
        </Button>
      )}
    </div>
  );
}
