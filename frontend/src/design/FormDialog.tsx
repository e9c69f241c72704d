import type { ReactNode } from "react";
import { useAction } from "../host/useAction";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { ProblemNotice } from "./Notice";
import { Spinner } from "./Spinner";

type Props = {
  title: string;
  /** The words on its button. */
  verb: string;
  onSubmit: () => Promise<unknown>;
  onClose: () => void;
  disabled?: boolean;
  /** It can't be undone, so Cancel has the focus. */
  final?: boolean;
  className?: string;
  children: ReactNode;
};

/** A dialog for one action. It closes once that is done, and otherwise says why it wasn't. */
export function FormDialog({
  title,
  verb,
  onSubmit,
  onClose,
  disabled,
  final,
  className = "w-md",
  children,
}: Props) {
  const { act, busy, problem } = useAction();
  return (
    <Dialog title={title} className={className} onClose={onClose}>
      <form
        className="space-y-3 pt-px"
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) act(() => onSubmit().then(onClose));
        }}
      >
        {children}
        {problem && <ProblemNotice problem={problem} />}
        <div className="flex items-center justify-end gap-2 pt-1">
          {busy && <Spinner />}
          <Button data-autofocus={final} onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" look="primary" disabled={disabled} aria-busy={busy}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
