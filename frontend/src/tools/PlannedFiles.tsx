import { useMemo, useState } from "react";
import { Disclosure } from "../design/Disclosure";
import { Exact } from "../design/Exact";
import { DiffSize, DiffView } from "./DiffView";
import { diffLines } from "./diff";
import { ShowAll } from "./ShowAll";

/** What would happen to a file: in a word and its colour, in a remark, and as a diff. */
export type PlannedFile = { path: string; word: string; ink: string; why: string; diff: string };

const preview = 100;

/** Each path of a rewind or a merge. Those that have something to be said of them come first. */
export function PlannedFiles({ files }: { files: PlannedFile[] }) {
  const [all, setAll] = useState(false);
  const sorted = files.toSorted((a, b) => Number(b.why !== "") - Number(a.why !== ""));
  return (
    <div className="panel">
      <ul aria-label="Files" className="divide-y divide-line">
        {(all ? sorted : sorted.slice(0, preview)).map((file) => (
          <File key={file.path} file={file} alone={files.length === 1} />
        ))}
      </ul>
      {!all && files.length > preview && <ShowAll onClick={() => setAll(true)} />}
    </div>
  );
}

function File({ file: { path, word, ink, why, diff }, alone }: { file: PlannedFile; alone: boolean }) {
  const lines = useMemo(() => diffLines(diff), [diff]);
  const summary = (
    <>
      <span className={`w-21 shrink-0 ${ink}`}>{word}</span>
      <code title={path} className="truncate text-ink text-xs">
        <Exact text={path} />
      </code>
    </>
  );
  return (
    <li className="px-3 py-0.5">
      {lines.length > 0 ? (
        <Disclosure suggested={alone} summary={summary} aside={<DiffSize lines={lines} />}>
          <div className="panel bg-page">
            <DiffView lines={lines} />
          </div>
        </Disclosure>
      ) : (
        <p className="flex h-7 items-center gap-2">{summary}</p>
      )}
      {why && <p className="wrap-anywhere pb-1 pl-23 text-muted text-xs first-letter:uppercase">{why}</p>}
    </li>
  );
}
