import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Check, type LucideIcon } from "lucide-react";
import { MenuButton } from "./MenuButton";

type Props = {
  /** What is being chosen, for screen readers. */
  name: string;
  icon: LucideIcon;
  text: string;
  value: string;
  choices: { value: string; text: string; detail: string }[];
  onChoose: (value: string) => void;
  /** A last item that leads to more choices. */
  more?: { text: string; onSelect: () => void };
  brief?: boolean;
  disabled?: boolean;
};

export const sheet =
  "z-10 max-h-(--radix-popper-available-height) overflow-y-auto rounded-xl border border-line bg-raised p-1 shadow-floating";

export const item =
  "flex cursor-default items-center rounded-lg px-2.5 py-1.5 outline-none data-highlighted:bg-hover";

/** A button that shows the current choice and opens to the others. */
export default function DropdownMenu({ name, value, choices, onChoose, more, ...button }: Props) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild disabled={button.disabled}>
        <MenuButton {...button} aria-label={`${name}: ${button.text}`} />
      </Dropdown.Trigger>
      <Dropdown.Content
        side="top"
        align="start"
        sideOffset={6}
        collisionPadding={12}
        className={`${sheet} min-w-60 max-w-md`}
      >
        <Dropdown.RadioGroup value={value} onValueChange={onChoose}>
          {choices.map((choice) => (
            <Dropdown.RadioItem key={choice.value} value={choice.value} className={`${item} gap-4`}>
              <span className="min-w-0 flex-1">
                <span className="block truncate">{choice.text}</span>
                <span className="block truncate text-muted text-xs empty:hidden">{choice.detail}</span>
              </span>
              <Dropdown.ItemIndicator>
                <Check />
              </Dropdown.ItemIndicator>
            </Dropdown.RadioItem>
          ))}
        </Dropdown.RadioGroup>
        {more && (
          <>
            <Dropdown.Separator className="my-1 h-px bg-line" />
            <Dropdown.Item className={item} onSelect={more.onSelect}>
              {more.text}
            </Dropdown.Item>
          </>
        )}
      </Dropdown.Content>
    </Dropdown.Root>
  );
}
