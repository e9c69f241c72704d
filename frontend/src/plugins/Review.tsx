import { useEffect, useRef, useState } from "react";
import { Button } from "../design/Button";
import { Checkbox } from "../design/Checkbox";
import { ProblemNotice } from "../design/Notice";
import { Segments } from "../design/Segments";
import type { ReviewPluginResponse } from "../gen/host/api/apipb/plugins_pb";
import { useAction } from "../host/useAction";
import { Asks } from "./Asks";
import { plugins } from "./client";

type Props = { review: ReviewPluginResponse; project: string; onEnd: (outcome: string) => void };

/** Asks for the user's word. It takes the focus itself, so a repeated Enter installs nothing. */
export function Review({ review: { review, plugin, installed, takes }, project, onEnd }: Props) {
  const [where, setWhere] = useState("");
  const [agreed, setAgreed] = useState<string[]>([]);
  const { act, busy, problem } = useAction();
  const box = useRef<HTMLElement>(null);
  useEffect(() => box.current?.focus(), []);
  if (!plugin) return null;
  const replace = takes.every((take) => agreed.includes(take));
  const install = async () => {
    await plugins.installPlugin({ review, project: where, replace });
    onEnd(`${installed ? "Updated" : "Installed"} ${plugin.name}.`);
  };
  return (
    <section
      ref={box}
      tabIndex={-1}
      aria-label={`Review of ${plugin.name}`}
      className="space-y-3 outline-none"
    >
      <div className="wrap-anywhere">
        <h3 className="font-semibold text-base">
          {installed ? "Update" : "Install"} {`${plugin.name} ${plugin.version}`.trim()}?
        </h3>
        {plugin.description && <p className="text-muted">Its author says: “{plugin.description}”</p>}
        {installed && <p className="text-muted">It replaces the one from {installed.source}.</p>}
      </div>
      <div className="panel p-3">
        <Asks plugin={plugin} />
      </div>
      {takes.map((take) => (
        <Checkbox
          key={take}
          checked={agreed.includes(take)}
          onChange={(on) => setAgreed(on ? [...agreed, take] : agreed.filter((other) => other !== take))}
        >
          I agree: {take}
        </Checkbox>
      ))}
      {problem && <ProblemNotice problem={problem} />}
      <div className="flex items-center gap-2">
        {project && !installed && (
          <Segments
            name="Where it is on"
            value={where}
            choices={[
              ["", "All projects"],
              [project, "This project"],
            ]}
            onChoose={setWhere}
          />
        )}
        <Button className="ml-auto" onClick={() => onEnd("")}>
          Cancel
        </Button>
        <Button look="primary" disabled={!replace} aria-busy={busy} onClick={() => busy || act(install)}>
          {installed ? "Update" : "Install"}
        </Button>
      </div>
    </section>
  );
}
