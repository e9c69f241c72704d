import { type KeyboardEvent, useState } from "react";
import { Option, useListbox } from "../design/Listbox";
import { ActionLine } from "../palette/ActionLine";
import { type Action, matching } from "../palette/action";
import { attempt } from "../shell/receipt";
import { isComposing } from "./keys";
import { Offers } from "./Offers";

/** Offers actions while the draft is one word that starts with a slash. */
export function useSuggestions(text: string, actions: Action[], onChange: (text: string) => void) {
  const [dismissed, dismiss] = useState<string>();
  if (dismissed !== undefined && dismissed !== text) dismiss(undefined);
  const offered = /^\/\S*$/.test(text) && dismissed === undefined ? matching(actions, text) : [];
  const box = useListbox(offered.length, text);

  function pick({ command, run }: Action) {
    onChange(run ? "" : `${command} `);
    if (run) attempt(run);
  }

  function onKeyDown(event: KeyboardEvent) {
    const current = offered[box.active];
    if (!current || event.shiftKey || isComposing(event.nativeEvent)) return;
    box.move(event);
    // Enter sends a command that is typed in full, and Tab only completes one.
    if (event.key === "Escape") dismiss(text);
    else if (event.key === "Tab" && current.command) onChange(`${current.command} `);
    else if (event.key === "Enter" && current.command !== text) pick(current);
    else return;
    event.preventDefault();
  }

  const list = offered.length > 0 && (
    <Offers id={box.id} label="Actions">
      {offered.map((action, i) => (
        <Option key={`${action.command} ${action.title}`} {...box.option(i)} onPick={() => pick(action)}>
          <ActionLine action={action} />
        </Option>
      ))}
    </Offers>
  );
  return { list, field: box.field, onKeyDown };
}
