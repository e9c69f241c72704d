import { togglePane, usePane } from "../shell/pane";

export { hidePane as hideTree, takeWanted } from "../shell/pane";

export const useTreeShown = () => usePane() === "tree";

export const toggleTree = () => togglePane("tree");
