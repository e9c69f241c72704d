import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";

export function Select(props: ComponentProps<"select">) {
  return (
    <span className="relative flex shrink-0 items-center">
      <select
        className="h-7 appearance-none rounded-lg border border-edge bg-raised pr-7 pl-2.5"
        {...props}
      />
      <ChevronDown className="pointer-events-none absolute right-2 size-3 text-muted" />
    </span>
  );
}
