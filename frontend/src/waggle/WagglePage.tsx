import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "../design/Button";
import { Placeholder } from "../design/Placeholder";
import { Row, Rows } from "../settings/Rows";
import { type Page, write } from "../settings/useSettings";
import { ModelSelect } from "./ModelSelect";
import { PresetForm } from "./PresetForm";
import { type Preset, turns, type WaggleSettings, waggleKey } from "./presets";

export function WagglePage({ project, held, change }: Page) {
  // `name` outlasts the form, so that the focus can go back to the button that opened it.
  const [form, setForm] = useState<{ name: string; open: boolean }>();
  const own = held.plugins.waggle;
  if (!own) return <Placeholder>The waggle plugin is not installed.</Placeholder>;
  const { partner = "", presets = {} }: WaggleSettings = JSON.parse(own.json);
  const usual: WaggleSettings = JSON.parse(own.usual);
  const put = (name: string, preset: Preset | null) =>
    write(project, [...waggleKey, "presets", name], preset);

  if (form?.open) {
    const close = () => setForm({ ...form, open: false });
    return (
      <PresetForm
        name={form.name}
        presets={presets}
        onSave={(name, preset) => put(name, preset).then(() => change(async () => close()))}
        onClose={close}
      />
    );
  }
  return (
    <>
      <Rows title="Two models take turns on a task, until they agree">
        <Row name="Second model" about="The first is the session's. Both see the whole conversation.">
          <ModelSelect
            aria-label="Second model"
            none="Ask in each session"
            value={partner}
            onChange={(model) => change(() => write(project, [...waggleKey, "partner"], model || null))}
          />
        </Row>
      </Rows>
      <Rows title="Presets" note={`Start one from the palette. A change is saved in ${held.path}.`}>
        {Object.entries(presets).map(([name, preset]) => {
          const original = usual.presets?.[name];
          const verb = original ? "Reset" : "Delete";
          return (
            <Row
              key={name}
              name={
                <>
                  <code className="mr-1 text-xs">/waggle {name}</code> {preset.description}
                </>
              }
              about={`${preset.first?.name ?? "First speaker"} and ${preset.second?.name ?? "Second speaker"}, for at most ${preset.turns ?? turns.usual} turns`}
            >
              {JSON.stringify(preset) !== JSON.stringify(original) && (
                <Button aria-label={`${verb} ${name}`} onClick={() => change(() => put(name, null))}>
                  {verb}
                </Button>
              )}
              <Button
                look="outline"
                aria-label={`Edit ${name}`}
                autoFocus={form?.name === name}
                onClick={() => setForm({ name, open: true })}
              >
                Edit
              </Button>
            </Row>
          );
        })}
      </Rows>
      <Button look="outline" autoFocus={form?.name === ""} onClick={() => setForm({ name: "", open: true })}>
        <Plus className="size-3.5" />
        New preset
      </Button>
    </>
  );
}
