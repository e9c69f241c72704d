import { useState } from "react";
import { Button } from "../design/Button";
import { Checkbox } from "../design/Checkbox";
import { Confirmation } from "../design/Confirmation";
import { Disclosure } from "../design/Disclosure";
import { ProblemNotice } from "../design/Notice";
import type { PluginInfo } from "../gen/host/api/apipb/plugins_pb";
import { Asks } from "./Asks";
import { plugins } from "./client";

type Props = {
  plugin: PluginInfo;
  project: string;
  change: (write: () => Promise<unknown>, outcome?: string) => void;
  onUpdate: () => void;
};

export function Installed({ plugin, project, change, onUpdate }: Props) {
  const { name, version, description, problem } = plugin;
  const [removing, setRemoving] = useState(false);
  const turn = (project: string) => (enabled: boolean) =>
    change(() => plugins.switchPlugin({ name, project, enabled }));
  return (
    <li aria-label={name} className="space-y-1.5 px-3 pt-2 pb-1">
      <div className="flex items-start gap-1.5">
        <div className="wrap-anywhere min-w-0 flex-1">
          <span className="font-medium">{name}</span> <span className="text-muted">{version}</span>{" "}
          {plugin.dev && <span className="tag text-muted">Reloads</span>}
          <p className="text-muted text-xs">{description}</p>
        </div>
        <Button look="outline" onClick={onUpdate}>
          Update
        </Button>
        <Button aria-expanded={removing} onClick={() => setRemoving(!removing)}>
          Remove
        </Button>
      </div>
      {removing && (
        <Confirmation
          title={`Remove ${name}?`}
          actions={
            <>
              <Button onClick={() => setRemoving(false)}>Keep it</Button>
              <Button
                look="primary"
                onClick={() => change(() => plugins.removePlugin({ name }), `Removed ${name}.`)}
              >
                Remove it
              </Button>
            </>
          }
        >
          Skep's copy is deleted, and its processes end. Its source is left alone.
        </Confirmation>
      )}
      {problem && <ProblemNotice problem={problem} />}
      <div className="flex gap-5">
        {project && (
          <Checkbox checked={plugin.enabled} onChange={turn(project)}>
            On in this project
          </Checkbox>
        )}
        <Checkbox checked={plugin.everywhere} onChange={turn("")}>
          On in {project && !plugin.enabled && plugin.everywhere ? "other" : "all"} projects
        </Checkbox>
      </div>
      <div>
        <Disclosure summary="What it may do">
          <Asks plugin={plugin} />
          {plugin.takes.map((take) => (
            <p key={take} className="pt-2 text-muted">
              {take}
            </p>
          ))}
        </Disclosure>
      </div>
    </li>
  );
}
