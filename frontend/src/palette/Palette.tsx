import { useEffect, useEffectEvent, useState } from "react";
import { startDraft } from "../composer/drafts";
import { focusMessageField } from "../composer/MessageField";
import { Picker } from "../design/Picker";
import { useSessions } from "../sessions/store";
import { present } from "../shell/modal";
import { attempt } from "../shell/receipt";
import { ActionLine } from "./ActionLine";
import { type Action, keysOf, matching } from "./action";
import { shortcuts } from "./shortcuts";
import { useActions } from "./useActions";
import { useMoreActions } from "./useMoreActions";

export const showPalette = () => present((close) => <Palette onClose={close} />);

function Palette({ onClose }: { onClose: () => void }) {
  const [search, setSearch] = useState("");
  const { actions, problem, loading } = useActions(true);
  const more = useMoreActions();
  const found = [...matching(actions, search), ...(search.trim() ? matching(more, search).slice(0, 50) : [])];
  function pick({ run, command = "" }: Action) {
    if (run) return attempt(run);
    startDraft(useSessions.getState().open, command);
    focusMessageField();
  }
  return (
    <Picker
      title="Palette"
      field="Search actions, templates and skills"
      search={search}
      onSearch={setSearch}
      choices={found.map((action, i) => ({
        key: `${i} ${action.title}`,
        content: <ActionLine action={action} />,
        pick: () => pick(action),
      }))}
      empty="Nothing matches."
      loading={loading}
      problem={problem}
      onClose={onClose}
    />
  );
}

/** Listens for the palette's key, and for each action's. */
export function Shortcuts() {
  const { actions } = useActions(false);
  const press = useEffectEvent((event: KeyboardEvent) => {
    const keys = keysOf(event);
    const run =
      keys === shortcuts.palette.keys
        ? showPalette
        : keys && actions.find((action) => action.keys === keys)?.run;
    if (!run) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) attempt(run);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => press(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
  return null;
}
