import { useState } from "react";
import { Dialog } from "../design/Dialog";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { Segments } from "../design/Segments";
import type { Page } from "./offer";
import { RequestView } from "./RequestView";
import { Strategies } from "./Strategies";
import { UsageView } from "./UsageView";
import { useContextSize } from "./useContextSize";

const pages = [
  ["usage", "Usage"],
  ["text", "What the model sees"],
  ["strategy", "Strategy"],
] as const;

type Props = { session: string; start: Page; onClose: () => void };

export default function ContextDialog({ session, start, onClose }: Props) {
  const [page, setPage] = useState(start);
  const [version, setVersion] = useState(0);
  const { answer, usage, problem } = useContextSize(session, version);
  return (
    <Dialog title="Context" className="mt-[max(1.5rem,50vh-20rem)] w-2xl" onClose={onClose}>
      <div className="pt-0.5">
        <Segments name="Page" value={page} choices={pages} onChoose={setPage} />
      </div>
      <div
        key={page}
        className="relative -mx-1 mt-3 max-h-[min(32rem,100vh-11.5rem)] space-y-4 overflow-y-auto p-1"
      >
        {problem && <ProblemNotice problem={problem} />}
        {!problem && !answer && <Placeholder loading>Measuring</Placeholder>}
        {answer && usage && page === "usage" && (
          <UsageView context={answer} usage={usage} onCompact={onClose} />
        )}
        {answer && page === "text" && <RequestView session={session} />}
        {answer && page === "strategy" && (
          <Strategies session={session} context={answer} onChange={() => setVersion((n) => n + 1)} />
        )}
      </div>
    </Dialog>
  );
}
