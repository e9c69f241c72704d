import { useOpenSession, useSessions } from "../sessions/store";
import { useTranscript } from "../transcript/store";
import { useRunChoice } from "../transcript/useRunChoice";
import { useModels } from "./store";

/** The model that the next message goes to: the user's pick, else the branch's, else the default. */
export function useModelChoice() {
  const open = useSessions((state) => state.open);
  const session = useOpenSession();
  const last = useTranscript(({ start }) => start?.model);
  const catalog = useModels((state) => state.catalog);
  const { picked, ...choice } = useRunChoice("model");
  const find = (ref: string | undefined) => catalog?.models.find((model) => model.ref === ref);
  // A branch that has only run commands may have no model yet.
  const usual = last || session?.model || ((!open || session) && catalog?.defaultModel);
  // Sending doesn't wait for the list. The host checks a pick, and knows its own default.
  const ref = (catalog ? find(picked)?.ref : picked) || usual || "";
  const { model, problem } = find(ref) ?? {};
  return { ...choice, ref, model, problem, lacking: catalog !== undefined && ref === "" };
}
