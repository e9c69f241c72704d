import type { Terminal } from "@xterm/xterm";
import { filesMayHaveChanged } from "../changes/useChanges";
import { client } from "../host/client";

export const sizeOf = ({ cols, rows }: Terminal) => ({ columns: cols, rows });

/** Joins a screen to one of the host's terminals, until `signal` ends or the shell does. It gives the exit status. */
export async function connect(screen: Terminal, id: string, signal: AbortSignal): Promise<number> {
  const failed = new AbortController();
  const ended = AbortSignal.any([signal, failed.signal]);
  const send = sender(screen, id, (why) => failed.abort(why));
  let replaying = false;
  const listeners = [
    // The screen answers queries in the output, always with an escape sequence. Old ones would land at the prompt.
    screen.onData((text) => (replaying && text.startsWith("\x1b")) || send(new TextEncoder().encode(text))),
    screen.onBinary((text) => send(Uint8Array.from(text, (byte) => byte.charCodeAt(0)))),
    screen.onResize(() => send()),
  ];
  const unlisten = () => {
    for (const listener of listeners) listener.dispose();
  };
  signal.addEventListener("abort", unlisten);
  send();
  try {
    for (let offset = 0n; ; ) {
      await pageShown();
      const piece = await client.readTerminal({ id, offset }, { signal: ended });
      ended.throwIfAborted();
      if (piece.skipped) screen.reset();
      replaying = piece.replayed;
      // The next read waits for the screen, and so does a program that prints faster than that.
      await new Promise<void>((drawn) => screen.write(piece.data, drawn));
      replaying = false;
      if (piece.data.length > 0) filesMayHaveChanged();
      if (piece.exitCode !== undefined) return piece.exitCode;
      offset = piece.next;
    }
  } catch (thrown) {
    throw failed.signal.reason ?? thrown;
  } finally {
    unlisten();
  }
}

/** Sends input and the screen's size. Calls aren't ordered, so only one is under way, and what comes meanwhile joins the next. */
function sender(screen: Terminal, id: string, onFailure: (why: unknown) => void) {
  let waiting: Uint8Array[] = [];
  let sending = false;
  return async (bytes = new Uint8Array()) => {
    waiting.push(bytes);
    if (sending) return;
    sending = true;
    try {
      while (waiting.length > 0) {
        const data = Uint8Array.from(waiting.flatMap((part) => [...part]));
        waiting = [];
        await client.writeTerminal({ id, data, size: sizeOf(screen) });
      }
      sending = false;
    } catch (thrown) {
      onFailure(thrown);
    }
  };
}

/** A hidden page's timers are slowed, which would slow the program too. And a read holds one of a browser's six connections. */
async function pageShown() {
  while (document.hidden) {
    await new Promise((changed) => document.addEventListener("visibilitychange", changed, { once: true }));
  }
}
