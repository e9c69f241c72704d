import { keysText } from "../palette/action";
import { shortcuts } from "../palette/shortcuts";
import { Row, Rows } from "./Rows";

const places: Record<string, string[][]> = {
  Anywhere: Object.values(shortcuts).map(({ title, keys }) => [title, keysText(keys)]),
  "In the composer": [
    ["Send, or steer a run", "Enter"],
    ["Queue a follow-up", "Alt+Enter"],
    ["A new line", "Shift+Enter"],
    ["Stop the run", "Esc"],
    ["Your earlier messages", "↑", "↓"],
    ["Scroll the transcript", "Page Up", "Page Down"],
    ["Actions, templates and skills", "/"],
    ["The project's files", "@"],
    ["Run a command", "!"],
  ],
  "In the Session Tree": [
    ["Choose a node", "↑", "↓"],
    ["Another branch", "←", "→"],
    ["Read it", "Space"],
    ["Go on from it", "Enter"],
    ["Edit, or fork", "E", "F"],
    ["Label it, or name its branch", "L", "N"],
  ],
};

export const ShortcutList = () =>
  Object.entries(places).map(([place, rows]) => (
    <Rows key={place} title={place}>
      {rows.map(([title, ...keys]) => (
        <Row key={title} name={title}>
          {keys.map((key) => (
            <kbd key={key} className="tag bg-raised font-sans">
              {key}
            </kbd>
          ))}
        </Row>
      ))}
    </Rows>
  ));
