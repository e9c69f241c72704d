import { SquarePen } from "lucide-react";
import { useEffect, useState } from "react";
import { Logo } from "../design/Logo";
import { ProjectGroup } from "./ProjectGroup";
import { openSession, useSessions } from "./store";
import { byProject } from "./summary";

export function Sidebar() {
  const list = useSessions((state) => state.list);
  const open = useSessions((state) => state.open);
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);

  return (
    <nav
      aria-label="Sessions"
      className="flex w-44 shrink-0 select-none flex-col border-line border-r bg-sunken md:w-56 xl:w-68"
    >
      <div className="flex h-12 shrink-0 items-center gap-1.5 px-3.5 font-semibold text-base">
        <Logo size={20} />
        Skep
      </div>
      <button
        type="button"
        onClick={() => openSession("")}
        className={`mx-2 flex h-8 shrink-0 items-center gap-2 rounded-lg px-2 hover:bg-hover ${open ? "" : "bg-hover"}`}
      >
        <SquarePen />
        New session
      </button>
      <div className="mt-3 flex-1 space-y-3 overflow-y-auto px-2 pb-3">
        {list?.length === 0 && <p className="px-2 text-muted">No sessions yet.</p>}
        {[...byProject(list ?? [])].map(([project, sessions]) => (
          <ProjectGroup key={project} project={project} sessions={sessions} open={open} now={now} />
        ))}
      </div>
    </nav>
  );
}
