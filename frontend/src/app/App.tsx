import { lazy, Suspense } from "react";
import { Composer } from "../composer/Composer";
import { ProblemNotice } from "../design/Notice";
import { KeyDialog } from "../models/KeyDialog";
import { ModelProblem } from "../models/ModelProblem";
import { useFreshModels } from "../models/store";
import { useNotices } from "../notices/useNotices";
import { Shortcuts } from "../palette/Palette";
import { Panel } from "../panel/Panel";
import { useShownProject } from "../projects/project";
import { useFreshTerms } from "../projects/terms";
import { SessionHeader } from "../sessions/SessionHeader";
import { SessionNotice } from "../sessions/SessionNotice";
import { Sidebar } from "../sessions/Sidebar";
import { useOpenSession, useSessions } from "../sessions/store";
import { useKept } from "../sessions/useKept";
import { useAppearance } from "../settings/appearance";
import { deferred } from "../shell/deferred";
import { Modal } from "../shell/modal";
import { usePane } from "../shell/pane";
import { ReceiptView } from "../shell/receipt";
import { useFollow } from "../transcript/follow";
import { TrustNotice } from "../trust/TrustNotice";
import { Unavailable } from "./Unavailable";
import { useClosing } from "./useClosing";
import { Welcome } from "./Welcome";

// Markdown and diffs are half the code, and the first paint needs neither.
const TranscriptView = deferred(
  () => import("../transcript/TranscriptView"),
  () => <div className="flex-1" />,
);
const TreePanel = lazy(() => import("../tree/TreePanel"));
const ChangesPane = lazy(() => import("../changes/ChangesPane"));

export function App() {
  const open = useSessions((state) => state.open);
  const reached = useSessions((state) => state.list !== undefined);
  const unlisted = useSessions((state) => state.problem);
  const problem = useFollow(open) ?? unlisted;
  const chosen = usePane();
  const pane = open && chosen;
  useAppearance();
  useNotices();
  useKept();
  useClosing();

  if (problem && !reached) return <Unavailable problem={problem} />;
  return (
    <div className="flex h-dvh">
      <Sidebar crowded={pane !== ""} />
      <main className="flex min-w-0 flex-1 flex-col">
        {open ? (
          <>
            <SessionHeader />
            <TranscriptView key={open} />
          </>
        ) : (
          <Welcome />
        )}
        <div className="column space-y-2 pb-2">
          {problem ? <ProblemNotice problem={problem} /> : <Setup />}
          <ReceiptView />
          <Composer />
        </div>
        <Panel />
      </main>
      <Suspense>
        {pane === "tree" && <TreePanel key={open} session={open} />}
        {pane === "changes" && <ChangesPane key={open} session={open} />}
      </Suspense>
      <Modal />
      <Shortcuts />
    </div>
  );
}

/** Mounted only while the host answers, so that models and settings are read afresh on reconnecting. */
function Setup() {
  const session = useOpenSession();
  const shown = useShownProject();
  const project = session?.stranded ? "" : shown;
  useFreshModels(project);
  useFreshTerms(project);
  return (
    <>
      {session && <SessionNotice session={session} />}
      <TrustNotice />
      <ModelProblem />
      <KeyDialog />
    </>
  );
}
