import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Delivery } from "../gen/sdk/pb/session_pb";
import type { Action } from "../palette/action";
import { useProject } from "../projects/project";
import { useOnVisit } from "../sessions/store";
import { recalled } from "./history";
import { deliveryOf, isComposing } from "./keys";
import { useMentions } from "./useMentions";
import { useSuggestions } from "./useSuggestions";

type Props = {
  text: string;
  placeholder: string;
  actions: Action[];
  onChange: (text: string) => void;
  onSend: (delivery: Delivery) => void;
  onEscape: () => void;
};

const id = "message";

export const focusMessageField = () => document.getElementById(id)?.focus();

/** A text area that grows with its text, and takes the focus whenever a session is opened. */
export function MessageField({ text, placeholder, actions, onChange, onSend, onEscape }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const project = useProject();
  const suggestions = useSuggestions(text, actions, onChange);
  // Only typing opens the list of files, so the caret counts only for the text that was typed.
  const [typed, setTyped] = useState({ text: "", caret: 0 });
  function change({ value, selectionStart }: HTMLTextAreaElement) {
    setTyped({ text: value, caret: selectionStart });
    onChange(value);
  }
  const mentions = useMentions(text, typed.text === text ? typed.caret : 0, (from, to, by) => {
    field.current?.setSelectionRange(from, to);
    // The one way to edit a field that can be undone.
    document.execCommand("insertText", false, by);
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: typing is what follows choosing a folder
  useEffect(focusMessageField, [project]);
  useOnVisit(focusMessageField);

  // WebKit has no field-sizing. The holder keeps its height meanwhile, or the transcript would jump.
  useLayoutEffect(() => {
    const area = field.current;
    if (!area?.parentElement) return;
    area.style.height = "auto";
    if (text) area.style.height = `${area.scrollHeight}px`;
    area.parentElement.style.height = `${area.offsetHeight}px`;
  }, [text]);

  return (
    <div>
      {suggestions.list || mentions.list}
      <textarea
        {...mentions.field}
        {...suggestions.field}
        ref={field}
        id={id}
        aria-label="Message"
        rows={2}
        value={text}
        placeholder={placeholder}
        onChange={(event) => change(event.currentTarget)}
        onSelect={({ currentTarget }) =>
          currentTarget.selectionStart !== typed.caret && setTyped({ text: "", caret: 0 })
        }
        onKeyDown={(event) => {
          suggestions.onKeyDown(event);
          mentions.onKeyDown(event);
          if (event.defaultPrevented) return;
          const [earlier, delivery] = [recalled(event), deliveryOf(event.nativeEvent)];
          if (earlier !== undefined) onChange(earlier);
          else if (delivery !== undefined) onSend(delivery);
          else if (event.key === "Escape" && !event.repeat && !isComposing(event.nativeEvent)) onEscape();
          else if (!turnPage(event)) return;
          event.preventDefault();
        }}
        className="block max-h-[35vh] w-full resize-none px-4 pt-3 text-base outline-none placeholder:text-muted"
      />
    </div>
  );
}

/** Page Up and Page Down scroll the transcript, unless the draft itself can scroll. */
function turnPage({ key, currentTarget }: KeyboardEvent): boolean {
  const pages = { PageUp: -0.85, PageDown: 0.85 }[key];
  const transcript = document.querySelector('[aria-label="Transcript"]');
  if (!pages || !transcript || currentTarget.scrollHeight > currentTarget.clientHeight) return false;
  transcript.scrollBy(0, pages * transcript.clientHeight);
  return true;
}
