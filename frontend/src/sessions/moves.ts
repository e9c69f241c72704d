import { setProject } from "../projects/project";
import { openSession, useSessions } from "./store";
import { byProject } from "./summary";

/** Starts a session in the project that is on screen. */
export function newSession() {
  const { list, open } = useSessions.getState();
  const shown = list?.find(({ id }) => id === open);
  if (shown && !shown.stranded) setProject(shown.project);
  openSession("");
}

/** Opens the session that is so many places down the sidebar. */
export function stepSession(by: number) {
  const { list = [], open } = useSessions.getState();
  const order = [...byProject(list.filter(({ id, archived }) => !archived || id === open)).values()].flat();
  const next = order[order.findIndex(({ id }) => id === open) + by];
  if (next) openSession(next.id);
}
