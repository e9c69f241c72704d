import { useState } from "react";
import { Button } from "../design/Button";
import { Checkbox } from "../design/Checkbox";
import { platform } from "../host/client";

export type Source = { source?: string; sha256?: string; ref?: string; dev?: boolean; update?: string };

type Props = { source: string; onType: (source: string) => void; onReview: (source: Source) => void };

/** Asks where a plugin comes from, and for what that kind of place needs. */
export function SourceForm({ source, onType, onReview }: Props) {
  const [extra, setExtra] = useState({ sha256: "", ref: "", dev: false });
  const archive = /\.(zip|tgz|tar\.gz)(\?|\s*$)/i.test(source);
  const remote = source.includes("://");
  const needs = archive ? "sha256" : remote ? "ref" : "dev";
  const { chooseFolder } = platform;
  return (
    <form
      className="space-y-2"
      onSubmit={(event) => {
        event.preventDefault();
        onReview({ source, [needs]: extra[needs] });
      }}
    >
      <label htmlFor="plugin-source" className="block font-medium">
        Install a plugin
      </label>
      <div className="flex items-center gap-1.5">
        <input
          id="plugin-source"
          required
          spellCheck={false}
          placeholder="A folder, an archive, or a git URL"
          value={source}
          onChange={(event) => onType(event.target.value)}
          className="field min-w-0 flex-1"
        />
        {chooseFolder && (
          <Button look="outline" onClick={() => chooseFolder().then((folder) => folder && onType(folder))}>
            Choose a folder
          </Button>
        )}
        <Button type="submit" look="primary">
          Review
        </Button>
      </div>
      {needs !== "dev" && (
        <label className="flex items-center gap-2 text-muted">
          <span className="shrink-0">{needs === "ref" ? "Branch, tag or commit" : "SHA-256"}</span>
          <input
            required={archive && remote}
            spellCheck={false}
            placeholder={archive && remote ? "As its author gives it" : "Optional"}
            value={extra[needs]}
            onChange={(event) => setExtra({ ...extra, [needs]: event.target.value })}
            className="field min-w-0 flex-1 text-ink"
          />
        </label>
      )}
      {needs === "dev" && source && (
        <Checkbox checked={extra.dev} onChange={(dev) => setExtra({ ...extra, dev })}>
          Reload it when it is rebuilt
        </Checkbox>
      )}
      <p className="text-muted text-xs">
        You see what it asks for before it is installed, and it gets no more.
      </p>
    </form>
  );
}
