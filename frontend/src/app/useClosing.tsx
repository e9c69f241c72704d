import { useEffect } from "react";
import { FormDialog } from "../design/FormDialog";
import { platform } from "../host/client";
import { present } from "../shell/modal";

/** Asks before the window closes on runs that are under way. */
export function useClosing() {
  useEffect(
    () =>
      platform.onClosing?.((runs, quit) =>
        present((close) => (
          <FormDialog title="Quit Skep?" verb="Quit" onSubmit={quit} onClose={close}>
            <p className="text-muted">
              {runs === 1 ? "A session is" : `${runs} sessions are`} still running. Quitting interrupts the
              work, and keeps every finished step.
            </p>
          </FormDialog>
        )),
      ),
    [],
  );
}
