import { Eye, Hand, Pencil } from "lucide-react";
import { Menu } from "../design/Menu";
import { Mode } from "../gen/sdk/pb/permission_pb";
import { useModeChoice } from "./choice";

export const modes = [
  {
    mode: Mode.DEFAULT,
    icon: Pencil,
    text: "Allow edits",
    detail: "Changes the project, and asks to reach beyond it",
  },
  {
    mode: Mode.READ_ONLY,
    icon: Eye,
    text: "Read-only",
    detail: "Looks and plans, and can't change the project",
  },
  {
    mode: Mode.ASK,
    icon: Hand,
    text: "Ask before each change",
    detail: "Every edit and command waits for you",
  },
];

export function ModePicker() {
  const { mode, fixed, choose } = useModeChoice();
  const current = modes.find((entry) => entry.mode === mode);
  if (!current) return null;
  return (
    <Menu
      name="Mode"
      brief
      icon={current.icon}
      text={current.text}
      value={String(mode)}
      disabled={fixed}
      choices={modes.map(({ mode, text, detail }) => ({ value: String(mode), text, detail }))}
      onChoose={(value) => choose(Number(value))}
    />
  );
}
