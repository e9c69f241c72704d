import { useState } from "react";
import { Checkbox } from "../design/Checkbox";
import type { ChangedFile } from "../gen/sdk/pb/diff_pb";
import { count } from "../sessions/summary";
import { ShowAll } from "../tools/ShowAll";
import { FileName } from "./FileName";
import { counted, keyOf, textOf } from "./words";

const preview = 200;

type Props = {
  files: ChangedFile[];
  /** How many couldn't be listed. */
  more: number;
  isChosen: (file: ChangedFile) => boolean;
  remarkOn: (file: ChangedFile) => string;
  onChoose: (files: ChangedFile[], chosen: boolean) => void;
};

export function CommitFiles({ files, more, isChosen, remarkOn, onChoose }: Props) {
  const [all, setAll] = useState(false);
  const possible = files.filter(({ git }) => !git?.uncommittable);
  const staged = files.filter((file) => file.git?.staged && !isChosen(file)).length;
  const partly = files.find((file) => file.git?.staged && file.git.unstaged && isChosen(file));
  const remarks = [
    partly && `A file is committed whole, so ${textOf(partly.path)} goes in with what you hadn't staged.`,
    staged > 0 && `What you staged in ${counted(staged, "other file")} stays staged, and out of this commit.`,
    more > 0 && `The last ${counted(more, "file")} can't be listed, and won't be committed.`,
  ].filter(Boolean);
  return (
    <>
      <div className="panel">
        <div className="border-line border-b px-3 py-1.5 text-muted">
          <Checkbox
            checked={possible.length > 0 && possible.every(isChosen)}
            onChange={(on) => onChoose(possible, on)}
          >
            All files ({count(possible.length)})
          </Checkbox>
        </div>
        <div className="max-h-[30dvh] overflow-y-auto">
          <ul aria-label="Files" className="py-1">
            {(all ? files : files.slice(0, preview)).map((file) => (
              <li key={keyOf(file)} className="px-3 py-1">
                {file.git?.uncommittable ? (
                  <p className="flex items-center gap-2 pl-5.5">
                    <FileName file={file} />
                  </p>
                ) : (
                  <Checkbox checked={isChosen(file)} onChange={(on) => onChoose([file], on)}>
                    <FileName file={file} />
                  </Checkbox>
                )}
                <p className="wrap-anywhere pl-5.5 text-muted text-xs">
                  {file.git?.uncommittable || remarkOn(file)}
                </p>
              </li>
            ))}
          </ul>
          {!all && files.length > preview && <ShowAll onClick={() => setAll(true)} />}
        </div>
      </div>
      {remarks.length > 0 && <p className="wrap-anywhere text-muted text-xs">{remarks.join(" ")}</p>}
    </>
  );
}
