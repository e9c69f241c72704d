import { client } from "../host/client";
import { useOpenSession, useSessions } from "../sessions/store";
import { remember, useRemembered } from "../storage/remembered";

/** The folder that a new session will work in, or "". */
export const useProject = () => useRemembered("project");

/** The open session's project, or else a new session's. It is "" until known. */
export function useShownProject() {
  const open = useSessions((state) => state.open);
  const [session, next] = [useOpenSession(), useProject()];
  return open ? (session?.project ?? "") : next;
}

/** Where the session on screen works: in its worktree, or else in its project. */
export function useShownFolder() {
  const project = useShownProject();
  return useOpenSession()?.worktree?.folder ?? project;
}

export const setProject = (project: string) => remember("project", project);

/** Makes a folder the project, if the host accepts it as one. */
export async function openProject(path: string) {
  setProject((await client.openProject({ path })).project);
}

export const folderName = (path: string) => path.split(/[/\\]/).findLast(Boolean) ?? path;
