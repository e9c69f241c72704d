import type { ReactNode } from "react";

/** A list that floats above the message field. */
export function Offers({ id, label, children }: { id: string; label: string; children: ReactNode }) {
  return (
    <div
      id={id}
      role="listbox"
      aria-label={label}
      tabIndex={0}
      className="absolute inset-x-0 bottom-full z-10 mb-1.5 max-h-66 overflow-y-auto rounded-xl border border-line bg-raised p-1 shadow-floating"
    >
      {children}
    </div>
  );
}
