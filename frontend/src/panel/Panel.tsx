import { X } from "lucide-react";
import { lazy, Suspense, useRef, useState } from "react";
import { Button } from "../design/Button";
import { Placeholder } from "../design/Placeholder";
import { Segments } from "../design/Segments";
import { JobsView } from "../jobs/JobsView";
import { useShownFolder } from "../projects/project";
import { useSessions } from "../sessions/store";
import { Divider, useHeight } from "./Divider";
import { hidePanel, switchTo, useTab } from "./shown";

const TerminalView = lazy(() => import("../terminal/TerminalView"));

const tabs = [
  ["terminal", "Terminal"],
  ["jobs", "Jobs"],
] as const;

/** The user's terminal and the session's jobs, below the composer. */
export function Panel() {
  const tab = useTab();
  const height = useHeight();
  const project = useShownFolder();
  const session = useSessions((state) => state.open);
  const header = useRef<HTMLDivElement>(null);
  const [toolbar, setToolbar] = useState<HTMLElement | null>(null);
  // Once shown, the terminal stays mounted: a full-screen program's screen can't be drawn again from its latest output.
  const [used, setUsed] = useState(false);
  if (tab === "terminal" && !used) setUsed(true);
  const leave = () => header.current?.querySelector<HTMLElement>(":checked")?.focus();

  return (
    <section
      id="panel"
      aria-label="Terminal and jobs"
      hidden={!tab}
      style={{ height: `${height}dvh` }}
      className="relative flex max-h-[calc(100dvh-16rem)] shrink-0 flex-col border-line border-t bg-sunken"
    >
      <Divider />
      <div ref={header} className="flex h-10 shrink-0 items-center gap-2 px-2">
        <Segments name="Panel" value={tab} choices={tabs} onChoose={(one) => one && switchTo(one)} />
        <div ref={setToolbar} className="@container flex min-w-0 flex-1 items-center gap-2" />
        <Button label="Hide the panel" onClick={hidePanel}>
          <X />
        </Button>
      </div>
      <div hidden={tab !== "terminal"} className="flex min-h-0 flex-1 flex-col">
        {project === "" ? (
          <Placeholder>Choose a folder, and your terminal opens there.</Placeholder>
        ) : (
          <Suspense fallback={<Placeholder loading>Loading the terminal…</Placeholder>}>
            {used && (
              <TerminalView
                key={project}
                project={project}
                toolbar={tab === "terminal" ? toolbar : null}
                onLeave={leave}
              />
            )}
          </Suspense>
        )}
      </div>
      {tab === "jobs" && <JobsView key={session} session={session} toolbar={toolbar} onWanted={leave} />}
    </section>
  );
}
