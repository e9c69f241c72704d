import { useProject } from "../projects/project";
import { remember, useRemembered } from "../storage/remembered";

/** Whether a new session gets a worktree. Each project remembers its own answer. */
export function useWorktreeChoice() {
  const key = `worktree:${useProject()}`;
  return {
    wanted: useRemembered(key) !== "",
    choose: (wanted: boolean) => remember(key, wanted ? "yes" : ""),
  };
}
