import {
  Box,
  FolderGit2,
  Gauge,
  Keyboard,
  KeyRound,
  MessagesSquare,
  Palette,
  Plug,
  Puzzle,
  Scale,
  Sparkles,
  Stethoscope,
  Wrench,
} from "lucide-react";
import { useState } from "react";
import { Button } from "../design/Button";
import { Dialog } from "../design/Dialog";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { useAction } from "../host/useAction";
import { McpSettings } from "../mcp/McpSettings";
import { Plugins } from "../plugins/Plugins";
import { useShownProject } from "../projects/project";
import { useOpenSession } from "../sessions/store";
import { WagglePage } from "../waggle/WagglePage";
import { Compaction } from "./Compaction";
import { Health } from "./Health";
import { Limits } from "./Limits";
import { Models } from "./Models";
import { Providers } from "./Providers";
import { Resources } from "./Resources";
import { ShortcutList } from "./ShortcutList";
import { Tools } from "./Tools";
import { useSettings } from "./useSettings";
import { WindowChoices } from "./WindowChoices";
import { Worktrees } from "./Worktrees";

// One that is `Alone` needs no settings, and so shows while the files are wrong.
export const pages = [
  { title: "Providers", icon: KeyRound, View: Providers },
  { title: "Models", icon: Box, View: Models },
  { title: "Compaction", icon: Scale, View: Compaction },
  { title: "Tools", icon: Wrench, View: Tools },
  { title: "MCP", icon: Plug, View: McpSettings },
  { title: "Plugins", icon: Puzzle, Alone: Plugins },
  { title: "Limits", icon: Gauge, View: Limits },
  { title: "Worktrees", icon: FolderGit2, View: Worktrees },
  { title: "Skills", icon: Sparkles, View: Resources },
  { title: "Waggle", icon: MessagesSquare, View: WagglePage },
  { title: "Appearance", icon: Palette, Alone: WindowChoices },
  { title: "Shortcuts", icon: Keyboard, Alone: ShortcutList },
  { title: "Doctor", icon: Stethoscope, Alone: Health },
];

export default function SettingsDialog({ first, onClose }: { first?: string; onClose: () => void }) {
  const shown = useShownProject();
  const project = useOpenSession()?.stranded ? "" : shown;
  const [page, setPage] = useState(pages.find(({ title }) => title === first) ?? pages[0]);
  const { answer: held, problem: unreadable, version, reread } = useSettings(project);
  const { act, problem, dismiss } = useAction();
  const change = (write: () => Promise<unknown>) => act(write).then(reread);
  const { View, Alone } = page ?? {};
  return (
    <Dialog title="Settings" className="w-4xl" onClose={onClose}>
      <div className="flex h-[min(36rem,100vh-8rem)] gap-4">
        <div role="radiogroup" aria-label="Page" className="w-36 shrink-0 space-y-px pt-1">
          {pages.map((one) => (
            <label
              key={one.title}
              className="relative flex h-8 items-center gap-2 rounded-lg px-2 text-muted outline-accent -outline-offset-1 hover:text-ink has-checked:bg-hover has-checked:text-ink has-focus-visible:outline-2"
            >
              <input
                type="radio"
                name="settings-page"
                checked={one === page}
                data-autofocus={one === page || undefined}
                onChange={() => {
                  setPage(one);
                  dismiss();
                }}
                className="absolute inset-0 appearance-none outline-none"
              />
              <one.icon />
              {one.title}
            </label>
          ))}
        </div>
        <div className="flex min-w-0 flex-1 flex-col gap-2">
          <section
            key={page?.title}
            aria-label={`${page?.title} settings`}
            // biome-ignore lint/a11y/noNoninteractiveTabindex: a page with no control must still scroll by keyboard
            tabIndex={0}
            className="relative min-h-0 flex-1 space-y-4 overflow-y-auto rounded-lg p-1"
          >
            {Alone && <Alone />}
            {View && held && <View project={project} held={held} version={version} change={change} />}
            {View && !held && !unreadable && <Placeholder loading>Reading the settings</Placeholder>}
            {View && unreadable && (
              <ProblemNotice
                problem={unreadable}
                action={
                  <Button look="outline" onClick={reread}>
                    Try again
                  </Button>
                }
              />
            )}
          </section>
          {problem && <ProblemNotice problem={problem} />}
        </div>
      </div>
    </Dialog>
  );
}
