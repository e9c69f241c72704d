import { lazy } from "react";
import { create } from "zustand";
import { ChangeScope } from "../gen/host/api/apipb/changes_pb";
import { useSessions } from "../sessions/store";
import { present } from "../shell/modal";
import { showPane, togglePane } from "../shell/pane";

/** What the pane compares. A turn's `node` is zero for the latest. */
export const useView = create<{ scope: ChangeScope; node: number }>(() => ({
  scope: ChangeScope.UNSPECIFIED,
  node: 0,
}));

useSessions.subscribe((now, before) => now.open !== before.open && useView.setState({ node: 0 }));

export const toggleChanges = () => togglePane("changes");

export function showTurn(node: number) {
  useView.setState({ scope: ChangeScope.TURN, node });
  showPane("changes");
}

const CommitDialog = lazy(() => import("./CommitDialog"));

export const offerCommit = (session: string) =>
  present((close) => <CommitDialog session={session} onClose={close} />);
