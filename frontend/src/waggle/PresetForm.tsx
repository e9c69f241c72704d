import { useState } from "react";
import { Button } from "../design/Button";
import { Checkbox } from "../design/Checkbox";
import { ProblemNotice } from "../design/Notice";
import { refusal } from "../host/problem";
import { useAction } from "../host/useAction";
import { ModelSelect } from "./ModelSelect";
import { type Preset, type Side, turns } from "./presets";

type Props = {
  /** It is "" for a new preset. */
  name: string;
  presets: Record<string, Preset>;
  onSave: (name: string, preset: Preset) => Promise<void>;
  onClose: () => void;
};

export function PresetForm({ name: given, presets, onSave, onClose }: Props) {
  const [name, setName] = useState(given);
  const [preset, setPreset] = useState<Preset>(presets[given] ?? { second: { readOnly: true } });
  const [limit, setLimit] = useState(`${preset.turns ?? turns.usual}`);
  const { act, problem } = useAction();

  async function save() {
    if (!given && Object.hasOwn(presets, name))
      throw refusal(`There is already a preset called ${name}.`, "Give this one another name.");
    await onSave(name, { ...preset, turns: Number(limit) });
  }

  return (
    <form
      aria-label={given ? `The preset ${given}` : "A new preset"}
      className="space-y-3"
      onSubmit={(event) => {
        event.preventDefault();
        act(save);
      }}
    >
      <div className="flex gap-3 *:space-y-1">
        <label className="w-36">
          <div>Preset's name</div>
          <input
            required
            // biome-ignore lint/a11y/noAutofocus: the button that opened the form is gone
            autoFocus
            readOnly={given !== ""}
            pattern="\S+"
            title="One word, as you would type it after /waggle"
            value={name}
            onChange={(event) => setName(event.target.value)}
            className="field"
          />
        </label>
        <label className="flex-1">
          <div>Description</div>
          <input
            value={preset.description ?? ""}
            onChange={(event) => setPreset({ ...preset, description: event.target.value })}
            className="field"
          />
        </label>
        <label className="w-24">
          <div>Most turns</div>
          <input
            type="number"
            required
            min={turns.least}
            max={turns.most}
            value={limit}
            onChange={(event) => setLimit(event.target.value)}
            className="field"
          />
        </label>
      </div>
      <SideFields
        title="Speaks first"
        none="The session's model"
        side={preset.first ?? {}}
        onChange={(first) => setPreset({ ...preset, first })}
      />
      <SideFields
        title="Speaks second"
        none="The second model"
        side={preset.second ?? {}}
        onChange={(second) => setPreset({ ...preset, second })}
      />
      {problem && <ProblemNotice problem={problem} />}
      <div className="flex justify-end gap-2">
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" look="primary">
          Save
        </Button>
      </div>
    </form>
  );
}

type SideProps = { title: string; none: string; side: Side; onChange: (side: Side) => void };

function SideFields({ title, none, side, onChange }: SideProps) {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 font-medium">{title}</legend>
      <div className="panel space-y-2 p-3">
        <div className="flex items-center gap-3">
          <input
            required
            aria-label="Speaker's name"
            placeholder="Speaker's name"
            value={side.name ?? ""}
            onChange={(event) => onChange({ ...side, name: event.target.value })}
            className="field h-7! w-40! bg-raised"
          />
          <ModelSelect
            aria-label="Model"
            none={none}
            value={side.model ?? ""}
            onChange={(model) => onChange({ ...side, model })}
          />
          <Checkbox checked={side.readOnly ?? false} onChange={(readOnly) => onChange({ ...side, readOnly })}>
            Read-only
          </Checkbox>
        </div>
        <textarea
          required
          rows={3}
          aria-label="Role"
          placeholder="What it is told to do in each turn"
          value={side.role ?? ""}
          onChange={(event) => onChange({ ...side, role: event.target.value })}
          className="field block h-auto! resize-none bg-raised py-1.5"
        />
      </div>
    </fieldset>
  );
}
