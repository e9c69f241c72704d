import { File, Folder } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { changesClient } from "../changes/client";
import { Option, useListbox } from "../design/Listbox";
import { useAnswer } from "../host/useAnswer";
import { folderName, useShownProject } from "../projects/project";
import { useSessions } from "../sessions/store";
import { commandKind } from "./command";
import { isComposing } from "./keys";
import { mentionAt, mentionOf } from "./mention";
import { Offers } from "./Offers";

/** Offers the project's files while an @ mention is being typed. */
export function useMentions(
  text: string,
  caret: number,
  replace: (from: number, to: number, by: string) => void,
) {
  const session = useSessions((state) => state.open);
  const project = useShownProject();
  const [dismissed, dismiss] = useState<number>();
  const typing = project === "" || commandKind(text) ? undefined : mentionAt(text, caret);
  if (dismissed !== undefined && dismissed !== typing?.start) dismiss(undefined);
  const mention = dismissed === undefined ? typing : undefined;
  const place = mention && `${session} ${project} ${mention.start}`;

  // The project is walked once for each mention.
  const walkedFor = useRef(place);
  if (!place) walkedFor.current = undefined;
  const { answer } = useAnswer(mention !== undefined && `${place} ${mention.typed}`, async (signal) => {
    const [typed, afresh] = [mention?.typed ?? "", walkedFor.current !== place];
    const { paths } = await changesClient.suggestFiles({ session, project, typed, afresh }, { signal });
    walkedFor.current = place;
    return { place, typed, paths };
  });
  const offered = mention && answer && answer.place === place ? answer.paths : [];
  const box = useListbox(offered.length, mention?.typed ?? "");

  function pick(path: string, enter: boolean) {
    if (!mention) return;
    const spaced = /\s/.test(text[mention.end] ?? "");
    if (enter) replace(mention.start, mention.end, mentionOf(path).replace(/"$/, ""));
    else
      replace(
        mention.start,
        mention.end + Number(spaced),
        mentionOf(path) + (spaced ? text[mention.end] : " "),
      );
  }

  function onKeyDown(event: KeyboardEvent) {
    const current = offered[box.active];
    if (!current || event.shiftKey || event.altKey || isComposing(event.nativeEvent)) return;
    box.move(event);
    // Enter sends once a name is typed in full, and never picks from a list that is behind the typing.
    const picks = event.key === "Enter" && current !== mention?.typed && answer?.typed === mention?.typed;
    if (event.key === "Escape") dismiss(mention?.start);
    else if (event.key === "Tab" || picks) pick(current, !picks && current.endsWith("/"));
    else return;
    event.preventDefault();
  }

  const list = offered.length > 0 && (
    <Offers id={box.id} label="Files">
      {offered.map((path, i) => {
        const [Icon, name] = [path.endsWith("/") ? Folder : File, folderName(path)];
        return (
          <Option key={path} {...box.option(i)} onPick={() => pick(path, false)}>
            <Icon className="size-3.5 text-muted" />
            <span className="max-w-2/3 shrink-0 truncate">{name}</span>{" "}
            <span className="truncate text-muted text-xs">{path.slice(0, path.lastIndexOf(name))}</span>
          </Option>
        );
      })}
    </Offers>
  );
  return { list, field: box.field, onKeyDown };
}
