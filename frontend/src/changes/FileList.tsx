import { ArrowUpRight, ChevronRight, Undo2 } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { Button } from "../design/Button";
import { FileLink } from "../editor/FileLink";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { useCommentsOn } from "./comments";
import { FileDiff, once, pageLines, type Reverting } from "./FileDiff";
import { FileName } from "./FileName";
import { counted, during, keyOf, remarksOn, textOf } from "./words";

const pageFiles = 100;

/** `open` is what the user chose for all files, if they have. */
type Props = Reverting & { session: string; files: ChangedFile[]; open?: boolean };

export function FileList({ files, open, ...rest }: Props) {
  const [room, setRoom] = useState(pageFiles);
  return (
    <>
      <ul aria-label="Changed files">
        {files.slice(0, room).map((file) => (
          <File key={keyOf(file)} file={file} suggested={open ?? startOpen(files)} {...rest} />
        ))}
      </ul>
      {files.length > room && (
        <Button className="m-1.5" onClick={() => setRoom(room + pageFiles)}>
          Show more: {counted(files.length - room, "file")} to go
        </Button>
      )}
    </>
  );
}

export const startOpen = (files: ChangedFile[]) => files.length <= 30;

type FileProps = Reverting & { session: string; file: ChangedFile; suggested: boolean };

const File = memo(function File({ file, suggested, ...rest }: FileProps) {
  const [chosen, choose] = useState<{ open: boolean; despite: boolean }>();
  const open = chosen?.despite === suggested ? chosen.open : suggested;
  const path = textOf(file.path);
  return (
    <li className="border-line border-b">
      <div className="sticky top-0 z-10 flex items-center gap-0.5 bg-sunken pr-1.5">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => choose({ open: !open, despite: suggested })}
          className="flex h-9 min-w-0 flex-1 items-center gap-2 pr-1.5 pl-2.5 text-left -outline-offset-2"
        >
          <ChevronRight className={`size-3.5 text-muted ${open ? "rotate-90" : ""}`} />
          <FileName file={file} />
        </button>
        {file.after ? (
          <FileLink path={path} className="flex size-7 items-center justify-center text-muted">
            <ArrowUpRight className="size-3.5" />
          </FileLink>
        ) : (
          <span className="size-7" />
        )}
        <Button
          label={`Revert ${path}`}
          title={file.fixed || rest.locked || `Revert ${path}`}
          disabled={Boolean(file.fixed || rest.locked)}
          onClick={once(() => rest.onRevert(file, 0))}
          className="disabled:opacity-40"
        >
          <Undo2 className="size-3.5" />
        </Button>
      </div>
      {open && <Body file={file} {...rest} />}
    </li>
  );
});

/** It reads the diff only once it is nearly in view, and till then holds about its room. */
function Body(props: Omit<FileProps, "suggested">) {
  const { session, file } = props;
  const comments = useCommentsOn(session, textOf(file.path));
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const root = box.current?.closest("[data-scroller]");
    const watch = new IntersectionObserver(
      (seen) => seen.some((one) => one.isIntersecting) && setNear(true),
      {
        root,
        rootMargin: "600px",
      },
    );
    if (box.current) watch.observe(box.current);
    return () => watch.disconnect();
  }, []);
  const lines = file.unshown ? 0 : file.added + file.removed;
  const diffed = lines > 0 || (!file.unshown && file.note !== "");
  const remarks = [remarksOn(file).join(" ") || (diffed ? "" : "It is empty."), during(file)]
    .join(" ")
    .trim();
  return (
    <div
      ref={box}
      style={{ minHeight: `${1.25 * Math.min(lines, pageLines)}rem` }}
      className="border-line border-t"
    >
      {remarks && <p className="wrap-anywhere px-3 py-2 text-muted text-xs">{remarks}</p>}
      {diffed && near && <FileDiff {...props} comments={comments} />}
    </div>
  );
}
