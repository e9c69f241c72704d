import { RunState } from "../gen/sdk/pb/session_pb";
import { useOpenSession, useSessions } from "../sessions/store";
import { remember, useRemembered } from "../storage/remembered";
import { useModels } from "./store";

/** The model that the next message goes to: the user's pick, else the session's, else the default. */
export function useModelChoice() {
  const open = useSessions((state) => state.open);
  const session = useOpenSession();
  const catalog = useModels((state) => state.catalog);
  const key = `model:${open}`;
  const picked = useRemembered(key);
  const find = (ref: string | undefined) => catalog?.models.find((model) => model.ref === ref);
  // A run under way keeps its model.
  const fixed = session?.state === RunState.RUNNING;
  const ref = (!fixed && find(picked)?.ref) || (open ? session?.model : catalog?.defaultModel) || "";
  return { ref, fixed, problem: find(ref)?.problem, choose: (next: string) => remember(key, next) };
}
