import { ChevronsDownUp, ChevronsUpDown, GitCommitHorizontal, X } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { isComposing } from "../composer/keys";
import { Button } from "../design/Button";
import { Edge, useShare } from "../design/Edge";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { Segments } from "../design/Segments";
import { ChangeScope, type ListChangesResponse } from "../gen/host/api/apipb/changes_pb";
import { hidePane, takeWanted } from "../shell/pane";
import { LineCounts } from "../tools/DiffView";
import { useRunning } from "../transcript/store";
import { Drafts } from "./Drafts";
import { FileList, startOpen } from "./FileList";
import { offerCommit, useView } from "./shown";
import { filesMayHaveChanged, refreshChanges, useChanges } from "./useChanges";
import { useRevert } from "./useRevert";
import { counted, noRepository, textOf } from "./words";

const share = { key: "changes width", least: 28, usual: 44, most: 70 };

const scopes = [
  [ChangeScope.TURN, "Turn"],
  [ChangeScope.UNSPECIFIED, "Session"],
  [ChangeScope.TREE, "Uncommitted"],
] as const;

export default function ChangesPane({ session }: { session: string }) {
  const { scope, node } = useView();
  const { listed, problem } = useChanges({ session, scope, node });
  const running = useRunning();
  const width = useShare(share);
  const [search, setSearch] = useState("");
  const [open, setOpen] = useState<boolean>();
  const scroller = useRef<HTMLElement>(null);
  const settle = useCallback(() => scroller.current?.focus({ preventScroll: true }), []);
  const { revert, notice } = useRevert(session, settle);
  useEffect(() => {
    if (takeWanted()) settle();
  }, [settle]);

  const files = useMemo(() => {
    const words = search.trim().toLowerCase();
    return (listed?.changes?.files ?? []).filter(({ path }) => textOf(path).toLowerCase().includes(words));
  }, [listed, search]);
  const opened = open ?? startOpen(files);
  const { more = 0, notes = [] } = listed?.changes ?? {};
  const remarks = more > 0 ? [`The last ${counted(more, "file")} can't be listed.`, ...notes] : notes;

  return (
    <aside
      aria-label="Changes"
      onKeyDown={(event) => event.key === "Escape" && !isComposing(event.nativeEvent) && hidePane()}
      onFocus={(event) => event.currentTarget.contains(event.relatedTarget) || filesMayHaveChanged()}
      style={{ width: `${width}vw` }}
      className="relative flex min-w-96 max-w-[calc(100vw-26rem)] shrink-0 flex-col border-line border-l min-[80rem]:max-w-[calc(100vw-43rem)]"
    >
      <Edge name="Width of Changes" side="left" share={share} />
      <div className="shrink-0 select-none border-line border-b bg-sunken">
        <div className="flex h-12 items-center gap-2.5 pr-2 pl-4">
          <h2 className="font-medium">Changes</h2>
          <span className="flex flex-1 items-center gap-2 truncate text-muted text-xs tabular-nums">
            {listed && listed.files > 0 && (
              <>
                {counted(listed.files, "file")} <LineCounts {...listed} />
              </>
            )}
          </span>
          <Button look="outline" onClick={() => offerCommit(session)}>
            <GitCommitHorizontal />
            Commit…
          </Button>
          <Button label="Close Changes" onClick={hidePane}>
            <X />
          </Button>
        </div>
        <div className="flex items-center gap-2 pr-2 pl-3">
          <Segments
            name="Changes of"
            value={scope}
            choices={scopes}
            onChoose={(scope) => useView.setState({ scope, node: 0 })}
          />
          <input
            aria-label="Filter the files"
            placeholder="Filter files"
            spellCheck={false}
            value={search}
            onChange={(event) => setSearch(event.target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Escape" || search === "" || isComposing(event.nativeEvent)) return;
              event.stopPropagation();
              setSearch("");
            }}
            className="field h-7.5! min-w-0 flex-1 bg-raised"
          />
          <Button label={opened ? "Collapse all files" : "Expand all files"} onClick={() => setOpen(!opened)}>
            {opened ? <ChevronsDownUp /> : <ChevronsUpDown />}
          </Button>
        </div>
        <p className="h-8 truncate px-4 text-muted text-xs/8">{listed && captionOf(scope, listed)}</p>
      </div>
      <section
        ref={scroller}
        data-scroller
        aria-label="Diffs"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        tabIndex={0}
        className="relative min-h-0 flex-1 overflow-y-auto -outline-offset-2"
      >
        {remarks.length > 0 && (
          <p className="border-line border-b bg-accent-wash px-4 py-2 text-xs">{remarks.join(" ")}</p>
        )}
        {problem ? (
          <div className="p-3">
            <ProblemNotice
              problem={problem}
              action={
                <Button look="outline" onClick={refreshChanges}>
                  Retry
                </Button>
              }
            />
          </div>
        ) : !listed ? (
          <Placeholder loading>Comparing the files</Placeholder>
        ) : files.length === 0 ? (
          <Placeholder>
            {listed.files > 0 ? "No changed file has that in its path." : emptyText(scope, listed)}
          </Placeholder>
        ) : (
          <FileList
            key={`${scope} ${node}`}
            session={session}
            files={files}
            open={open}
            locked={running ? "Stop the run first, or wait for it." : ""}
            onRevert={revert}
          />
        )}
      </section>
      {notice && <div className="shrink-0 border-line border-t p-2">{notice}</div>}
      <Drafts session={session} />
    </aside>
  );
}

function captionOf(scope: ChangeScope, { turn, branch }: ListChangesResponse) {
  if (scope === ChangeScope.TURN) return turn && `What the agent did for “${turn}”`;
  if (scope === ChangeScope.TREE)
    return `Everyone's changes since the last commit${branch && ` on ${branch}`}`;
  return "What the agent has changed in this session";
}

function emptyText(scope: ChangeScope, listed: ListChangesResponse) {
  if (scope === ChangeScope.TURN) return "This turn changed no file.";
  if (scope === ChangeScope.TREE) return listed.noRepository ? noRepository : "Everything is committed.";
  return "This session has no changes.";
}
