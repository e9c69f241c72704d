import type { KeyboardEvent } from "react";
import { Role } from "../gen/sdk/pb/message_pb";
import { writtenIn } from "../transcript/message";
import { latestTranscript } from "../transcript/store";
import { isComposing } from "./keys";

/** What the user has said on this branch, newest first, as far back as is loaded. */
function said(): string[] {
  const all = latestTranscript().nodes.map(({ kind }) =>
    kind.case === "message" && kind.value.role === Role.USER ? writtenIn(kind.value).text : "",
  );
  return [...new Set(all.filter(Boolean).reverse())];
}

/**
 * The text that ↑ or ↓ puts in the field, if any. They go only from an empty field or from
 * an earlier message that is unchanged, so they never replace what exists nowhere else.
 */
export function recalled(event: KeyboardEvent<HTMLTextAreaElement>): string | undefined {
  const { value, selectionStart } = event.currentTarget;
  const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  const plain = !(event.shiftKey || event.altKey || event.ctrlKey || event.metaKey);
  if (!step || !plain || isComposing(event.nativeEvent)) return undefined;
  if (selectionStart !== 0 && selectionStart !== value.length) return undefined;
  const history = ["", ...said()];
  const at = history.indexOf(value);
  return at < 0 ? undefined : history[at + step];
}
