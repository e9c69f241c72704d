import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = ComponentProps<"fieldset"> & { icon: LucideIcon; title: string; actions: ReactNode };

/** Something for the user to decide, with its buttons last. */
export function Decision({ icon: Icon, title, actions, children, ...rest }: Props) {
  return (
    <fieldset
      aria-label={title}
      tabIndex={-1}
      className="wrap-anywhere my-2 min-w-0 scroll-my-4 space-y-2.5 rounded-xl border border-accent/30 bg-accent-wash p-3.5"
      {...rest}
    >
      <p className="flex items-center gap-2 font-medium">
        <Icon className="text-accent" />
        {title}
      </p>
      {children}
      <div
        // A double click's second half was aimed at whatever stood here before.
        onClickCapture={(event) => event.detail > 1 && event.stopPropagation()}
        className="flex flex-wrap gap-1.5 *:border-edge *:hover:border-muted!"
      >
        {actions}
      </div>
    </fieldset>
  );
}
