import { refusal } from "../host/problem";
import type { Action } from "../palette/action";

/** What the text does, if it starts with one of the window's own commands. That is never sent to a model. */
export function namedAction(actions: Action[], text: string): (() => unknown) | undefined {
  const [, name, rest = ""] = /^(\/\S+)\s*(.*)$/s.exec(text.trimEnd()) ?? [];
  const action = name ? actions.find(({ command, run }) => run && command === name) : undefined;
  if (!action || rest === "") return action?.run;
  return () => {
    if (action.runWith) return action.runWith(rest);
    throw refusal(`${name} takes nothing after it.`, "To send this as a message, start it with a space.");
  };
}
