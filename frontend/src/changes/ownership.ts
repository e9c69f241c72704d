import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { during, keyOf } from "./words";

/** `sure` says that all of an uncommitted file's changes are the session's. */
export type Ownership = { sure: boolean; remark: string };

/** Judges uncommitted files by the session's own list. */
export function ownershipBy(own: ChangedFile[]) {
  const byPath = new Map(own.map((file) => [file.from.join(), file]));
  for (const file of own) byPath.set(keyOf(file), file);
  byPath.delete("");
  return (file: ChangedFile): Ownership => {
    const ours = [file.path, file.from].flatMap((path) => byPath.get(path.join()) ?? []);
    const [first] = ours;
    if (!first) return { sure: false, remark: "" };
    const head = file.before?.id.join() ?? "";
    const alone = ours.some(({ authorship }) => authorship?.origins.some((id) => id.join() === head));
    // What has no diff may have no content to compare.
    if (!alone && !file.unshown)
      return { sure: false, remark: "It also has changes from outside this session." };
    const guessed = ours.every(({ authorship }) => authorship?.guessed);
    return { sure: !guessed, remark: during(first) };
  };
}
