import { Archive, Command, Search, Settings, SquarePen, Upload } from "lucide-react";
import { type KeyboardEvent, useEffect, useState } from "react";
import { isComposing } from "../composer/keys";
import { Button } from "../design/Button";
import { Logo } from "../design/Logo";
import { Placeholder } from "../design/Placeholder";
import { keysText } from "../palette/action";
import { showPalette } from "../palette/Palette";
import { shortcuts } from "../palette/shortcuts";
import { useShownProject } from "../projects/project";
import { showSettings } from "../settings/offer";
import { Hits } from "./Hits";
import { offerImport } from "./ImportDialog";
import { newSession } from "./moves";
import { ProjectGroup } from "./ProjectGroup";
import { focusSearch, searchId } from "./search";
import { useSessions } from "./store";
import { byProject } from "./summary";

/** `crowded` hides it in a narrow window, where the tree needs its room. */
export function Sidebar({ crowded }: { crowded: boolean }) {
  const list = useSessions((state) => state.list);
  const open = useSessions((state) => state.open);
  const project = useShownProject();
  const [search, setSearch] = useState("");
  const [all, setAll] = useState(false);
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  const archived = list?.filter((session) => session.archived).length ?? 0;
  const shown = list?.filter((session) => all || !session.archived);

  /** The arrows go from the search field through what it found. */
  function onKeyDown(event: KeyboardEvent) {
    if (!search || isComposing(event.nativeEvent)) return;
    if (event.key === "Escape") {
      setSearch("");
      focusSearch();
    }
    const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, li button")];
    const at = stops.indexOf(event.target as HTMLElement);
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: at === 0 ? 1 : 0 }[event.key];
    if (!step) return;
    event.preventDefault();
    stops[at + step]?.focus();
  }

  return (
    <nav
      aria-label="Sessions"
      onKeyDown={onKeyDown}
      className={`flex w-44 shrink-0 select-none flex-col border-line border-r bg-sunken md:w-56 xl:w-68 ${crowded ? "max-[70rem]:hidden" : ""}`}
    >
      <div className="flex h-12 shrink-0 items-center gap-1.5 pr-2 pl-3.5 font-semibold text-base">
        <Logo size={20} />
        <span className="flex-1">Skep</span>
        <Button
          label="Palette"
          title={`Palette (${keysText(shortcuts.palette.keys)})`}
          aria-haspopup="dialog"
          onClick={showPalette}
        >
          <Command className="size-3.5" />
        </Button>
        <Button
          label="Settings"
          title={`Settings (${keysText(shortcuts.settings.keys)})`}
          aria-haspopup="dialog"
          className="-ml-1.5"
          onClick={showSettings}
        >
          <Settings className="size-3.5" />
        </Button>
      </div>
      <button
        type="button"
        onClick={newSession}
        className={`mx-2 flex h-8 shrink-0 items-center gap-2 rounded-lg px-2 hover:bg-hover ${open ? "" : "bg-hover"}`}
      >
        <SquarePen />
        New session
      </button>
      <div className="relative mx-2 mt-px shrink-0">
        <Search className="pointer-events-none absolute top-2 left-2" />
        <input
          id={searchId}
          aria-label="Search all sessions"
          placeholder="Search"
          spellCheck={false}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          className="h-8 w-full select-text rounded-lg pr-2 pl-8 placeholder:text-muted not-placeholder-shown:bg-raised hover:bg-hover focus:bg-raised"
        />
      </div>
      <div className="mt-3 flex-1 space-y-3 overflow-y-auto px-2 pb-3">
        {search.trim() ? (
          <Hits search={search.trim()} />
        ) : (
          <>
            {!list && <Placeholder loading>Loading</Placeholder>}
            {shown?.length === 0 && (
              <p className="px-2 text-muted">{archived ? "All are archived." : "No sessions yet."}</p>
            )}
            {[...byProject(shown ?? [])].map(([project, sessions]) => (
              <ProjectGroup key={project} project={project} sessions={sessions} open={open} now={now} />
            ))}
          </>
        )}
      </div>
      <div className="flex shrink-0 flex-wrap justify-between p-2 empty:hidden">
        {project && (
          <Button aria-haspopup="dialog" className="px-2!" onClick={() => offerImport(project)}>
            <Upload className="size-3.5" />
            Import…
          </Button>
        )}
        {archived > 0 && (
          <Button aria-pressed={all} className="px-2! aria-pressed:bg-hover" onClick={() => setAll(!all)}>
            <Archive className="size-3.5" />
            Archived ({archived})
          </Button>
        )}
      </div>
    </nav>
  );
}
