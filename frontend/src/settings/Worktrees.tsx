import { Placeholder } from "../design/Placeholder";
import { folderName } from "../projects/project";
import { worktreesClient } from "../worktrees/client";
import { type Page, valueIn } from "./useSettings";
import { useTyped } from "./useTyped";

export function Worktrees({ project, held, change }: Page) {
  if (!project) return <Placeholder>Choose a folder first: each project has its own set-up.</Placeholder>;
  const save = (values: { copy?: string; setup?: string }) =>
    change(() => worktreesClient.setWorktreeSettings({ project, ...values }));
  const from = (key: string) => {
    const file = held.settings[key]?.file;
    return file ? ` From ${file}` : "";
  };
  return (
    <>
      <h3 className="font-medium">A new worktree of {folderName(project)}</h3>
      <TextField
        name="Ignored files to copy"
        about={`A glob on each line, from the project's folder. A private file stays private.${from("worktree.copy")}`}
        example={".env\nconfig/*.local.json"}
        value={valueIn<string[]>(held, "worktree.copy")?.join("\n")}
        save={(copy) => save({ copy })}
      />
      <TextField
        name="Set-up command"
        about={`It runs in the sandbox before the first message. One from the project's own file needs your approval.${from("worktree.setup")}`}
        example="npm ci"
        value={valueIn<string>(held, "worktree.setup")}
        save={(setup) => save({ setup })}
      />
      <p className="wrap-anywhere text-muted text-xs">
        A change is saved in {held.path}, for this project alone.
      </p>
    </>
  );
}

type Props = {
  name: string;
  about: string;
  example: string;
  value?: string;
  save: (text: string) => Promise<void>;
};

/** It saves on being left. */
function TextField({ name, about, example, value = "", save }: Props) {
  const { typed, setTyped, finish } = useTyped(save);
  return (
    <div className="space-y-1">
      <label className="block space-y-1">
        <span className="block">{name}</span>
        <textarea
          rows={3}
          spellCheck={false}
          placeholder={example}
          value={typed ?? value}
          onChange={(event) => setTyped(event.target.value)}
          onBlur={finish}
          className="field block h-auto! resize-none py-1.5 font-mono text-xs/5"
        />
      </label>
      <p className="wrap-anywhere text-muted text-xs">{about}</p>
    </div>
  );
}
