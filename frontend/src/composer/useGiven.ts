import { useEffect, useEffectEvent } from "react";
import { platform } from "../host/client";
import { useShownFolder } from "../projects/project";
import { attachFiles, attachPaths } from "./files";
import { focusMessageField } from "./MessageField";

/** Adds to the draft the files that are pasted or dropped anywhere on the page. */
export function useGiven(session: string, act: (action: () => Promise<unknown>) => void) {
  const project = useShownFolder();
  const take = useEffectEvent((files: File[], paths: string[] = []) => {
    if (files.length + paths.length === 0) return;
    focusMessageField();
    act(() => attachFiles(session, files).then(() => attachPaths(session, project, paths)));
  });
  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    addEventListener("paste", ({ clipboardData }) => pasted(clipboardData).then(take), { signal });
    // Left alone, a browser would leave the page for a file that is dropped on it.
    const hold = (event: DragEvent) => event.dataTransfer?.types.includes("Files") && event.preventDefault();
    addEventListener("dragover", hold, { signal });
    addEventListener("drop", hold, { signal });
    addEventListener("drop", ({ dataTransfer }) => take([...(dataTransfer?.files ?? [])]), { signal });
    const unlisten = platform.dropped?.listen((paths) => take([], paths));
    return () => {
      ended.abort();
      unlisten?.();
    };
  }, []);
}

/** Rich text wins, since a spreadsheet puts a picture of its cells beside it. */
async function pasted(data: DataTransfer | null): Promise<File[]> {
  if (!data || (data.types.includes("text/plain") && data.types.includes("text/html"))) return [];
  if (data.files.length > 0 || data.types.includes("text/plain")) return [...data.files];
  return platform.pastedImages?.() ?? [];
}
