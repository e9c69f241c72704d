import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button } from "./Button";

type Props = { title: string; className: string; onClose: () => void; children: ReactNode };

/** A modal that is open while it is mounted. Only its body scrolls. What has `data-autofocus` gets the focus, or else the body. */
export function Dialog({ title, className, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    (element?.querySelector<HTMLElement>("[data-autofocus]") ?? body.current)?.focus();
    // Closing gives the focus back, which removal alone would not.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={({ currentTarget }) => currentTarget.open || onClose()}
      className={`m-auto flex-col rounded-2xl border border-line bg-raised text-left text-ink shadow-floating backdrop:bg-scrim open:flex ${className}`}
    >
      <div className="flex items-center justify-between gap-3 px-5 pt-4 pb-3">
        <h2 id={heading} className="truncate font-semibold text-lg">
          {title}
        </h2>
        <Button label="Close" onClick={onClose}>
          <X />
        </Button>
      </div>
      <div ref={body} tabIndex={-1} className="relative min-h-0 overflow-y-auto px-5 pb-5 outline-none">
        {children}
      </div>
    </dialog>
  );
}
