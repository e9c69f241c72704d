import { ArrowDown, ArrowUp, GitBranch, SquareTerminal } from "lucide-react";
import { ChangesButton } from "../changes/ChangesButton";
import { Button } from "../design/Button";
import type { TotalUsage } from "../gen/sdk/pb/session_pb";
import { keysText } from "../palette/action";
import { shortcuts } from "../palette/shortcuts";
import { hidePanel, showPanel, useTab } from "../panel/shown";
import { folderName } from "../projects/project";
import { toggleTree, useTreeShown } from "../tree/shown";
import { WorktreeButton } from "../worktrees/WorktreeButton";
import { useOpenSession } from "./store";
import { count, dollars, titleOf } from "./summary";

export function SessionHeader() {
  const session = useOpenSession();
  const panel = useTab() !== "";
  const tree = useTreeShown();
  return (
    <header className="@container flex h-12 shrink-0 items-center gap-2.5 border-line border-b pr-2 pl-5">
      {session && (
        <>
          <h1 className="truncate font-medium">{titleOf(session)}</h1>
          <span title={session.project} className="mr-auto max-w-48 shrink-0 truncate text-muted">
            {folderName(session.project)}
          </span>
          <WorktreeButton session={session} />
          {session.usage && session.usage.input + session.usage.output > 0 && <Usage usage={session.usage} />}
          <Button
            label="Terminal and jobs"
            title={`Terminal and jobs (${keysText(shortcuts.terminal.keys)})`}
            aria-expanded={panel}
            onClick={() => (panel ? hidePanel() : showPanel("terminal"))}
          >
            <SquareTerminal />
          </Button>
          <ChangesButton session={session} />
          <Button
            label="Session Tree"
            title={`Session Tree (${keysText(shortcuts.tree.keys)})`}
            aria-expanded={tree}
            onClick={toggleTree}
          >
            <GitBranch />
          </Button>
        </>
      )}
    </header>
  );
}

function Usage({ usage: { input, output, cost } }: { usage: TotalUsage }) {
  const short = (tokens: bigint) => tokens.toLocaleString("en", { notation: "compact" });
  const tokens = `${count(input)} tokens in, ${count(output)} out`;
  const full = cost > 0 ? `${tokens}, ${dollars(cost)} for the replies whose price is known` : tokens;
  return (
    <span
      role="img"
      aria-label={full}
      title={full}
      className="flex crowded:hidden shrink-0 items-center gap-0.5 pl-4 text-muted text-xs tabular-nums"
    >
      <ArrowUp className="size-3" />
      {short(input)}
      <ArrowDown className="ml-1.5 size-3" />
      {short(output)} tokens
      {cost > 0 && <span className="ml-2.5">{dollars(cost)}</span>}
    </span>
  );
}
