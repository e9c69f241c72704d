import { Exact } from "../design/Exact";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { LineCounts } from "../tools/DiffView";
import { statusOf, textOf } from "./words";

/** A file's status, path and size, on one line. The folder gives way first. */
export function FileName({ file }: { file: ChangedFile }) {
  const { word, letter, ink } = statusOf(file);
  const path = textOf(file.path);
  const cut = path.lastIndexOf("/") + 1;
  return (
    <>
      <span
        role="img"
        aria-label={word}
        title={word}
        className={`shrink-0 font-medium font-mono text-xs ${ink}`}
      >
        {letter}
      </span>
      <span title={path} className="flex min-w-0">
        <span className="truncate text-muted">
          <Exact text={path.slice(0, cut)} />
        </span>
        <span className="max-w-full shrink-0 truncate">
          <Exact text={path.slice(cut)} />
        </span>
      </span>
      {file.git?.staged && (
        <span className="tag text-muted">{file.git.unstaged ? "Partly staged" : "Staged"}</span>
      )}
      <span className="ml-auto flex">{file.added + file.removed > 0 && <LineCounts {...file} />}</span>
    </>
  );
}
