import { ChevronDown, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Button } from "./Button";

type Props = ComponentProps<typeof Button> & { icon: LucideIcon; text: string };

/** Shows the current choice of a menu. */
export function MenuButton({ icon: Icon, text, ...rest }: Props) {
  return (
    <Button {...rest}>
      <Icon className="size-3.5" />
      <span className="truncate">{text}</span>
      {!rest.disabled && <ChevronDown className="size-3" />}
    </Button>
  );
}
