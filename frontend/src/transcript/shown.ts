import { create } from "zustand";
import { type End, extend } from "./pages";
import { useTranscript } from "./store";
import { endOf, following, type Stretch } from "./stretch";
import { headOf } from "./transcript";

/** What is drawn of the path to the head. */
export const useShown = create<Stretch>(() => endOf(useTranscript.getState()));

let reading = false;

/** Says whether the user has scrolled up, and so must not lose their rows. */
export function readAbove(now: boolean) {
  reading = now;
}

export function showEnd() {
  if (useShown.getState().more) useShown.setState(endOf(useTranscript.getState()));
}

useTranscript.subscribe((now, before) => {
  const same = now.session === before.session && now.moves === before.moves;
  useShown.setState((shown) => (same ? following(shown, now, reading) : endOf(now)));
});

export async function extendShown(end: End) {
  const before = useTranscript.getState();
  const withPage = await extend(useShown.getState(), end, before.session, headOf(before));
  const now = useTranscript.getState();
  if (now.session === before.session && now.moves === before.moves)
    useShown.setState((shown) => following(withPage(shown), now, true));
}
