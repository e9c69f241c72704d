import { ChevronDown, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Button } from "./Button";

type Props = ComponentProps<typeof Button> & {
  icon: LucideIcon;
  text: string /** Where there is little room, the icon alone will do. */;
  brief?: boolean;
};

/** Shows the current choice of a menu. */
export function MenuButton({ icon: Icon, text, brief, ...rest }: Props) {
  return (
    <Button title={brief ? text : undefined} {...rest}>
      <Icon className="size-3.5" />
      <span className={`truncate ${brief ? "crowded:hidden" : ""}`}>{text}</span>
      {!rest.disabled && <ChevronDown className="size-3" />}
    </Button>
  );
}
