import { Check, X } from "lucide-react";
import { create } from "zustand";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Notice } from "../design/Notice";
import { problemOf } from "../host/problem";
import { useSessions } from "../sessions/store";

type Receipt = { title: string; detail?: string; failed?: boolean; undo?: { text: string; run: () => void } };

const useReceipt = create<{ receipt?: Receipt }>(() => ({}));

/** Says how something went, until the user sends a message or opens a session. */
export const report = (receipt?: Receipt) => useReceipt.setState({ receipt });

/** For good news that needs no answer. It goes by itself. */
export function reportBriefly(receipt: Receipt) {
  report(receipt);
  setTimeout(() => useReceipt.getState().receipt === receipt && report(), 6000);
}

useSessions.subscribe((now, before) => now.visits !== before.visits && report());

/** Runs an action that has no place of its own to say why it failed. */
export async function attempt(action: () => unknown) {
  try {
    await action();
  } catch (thrown) {
    const { message, fix } = problemOf(thrown);
    report({ title: message, detail: fix, failed: true });
  }
}

export function ReceiptView() {
  const { receipt } = useReceipt();
  if (!receipt) return null;
  const { title, detail, failed, undo } = receipt;
  function close() {
    report();
    focusMessageField();
  }
  const actions = (
    <div className="flex gap-1">
      {undo && (
        <Button look="outline" onClick={() => attempt(undo.run)}>
          {undo.text}
        </Button>
      )}
      <Button label="Close this notice" onClick={close}>
        <X className="size-3.5" />
      </Button>
    </div>
  );
  return (
    <Notice tone={failed ? "bad" : "plain"} icon={failed ? undefined : Check} title={title} action={actions}>
      {detail}
    </Notice>
  );
}
