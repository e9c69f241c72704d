import type { Transport } from "@connectrpc/connect";

/** Only its `title` may hold text that isn't Skep's own. */
export type DesktopNotice = { id: string; title: string; body: string; onClick: () => void };

/** All that differs between the window and a browser. */
export type Platform = {
  transport: Transport;
  openLink: (url: string) => void;
  copy: (text: string) => Promise<unknown>;
  /** Hands the user a file. It gives the name that it got, or "" if they cancelled. */
  save: (name: string, data: Uint8Array) => Promise<string>;
  /** Shows a notice, if the desktop takes them. */
  notify: (notice: DesktopNotice) => void;
  /** Where notices need the user's leave. */
  noticeLeave?: { state: () => NotificationPermission; ask: () => Promise<NotificationPermission> };
  /** The clipboard's images, where a paste event leaves them out. It works only during that event. */
  pastedImages?: () => Promise<File[]>;
  /** Where a drop gives paths, and not files. */
  dropped?: {
    listen: (take: (paths: string[]) => void) => () => void;
    read: (path: string, maxMiB: number) => Promise<Uint8Array<ArrayBuffer>>;
  };
  /** Where closing ends the runs: asks to be told when the user tries that. It gives the way to stop listening. */
  onClosing?: (ask: (runs: number, quit: () => Promise<void>) => void) => () => void;
  /** The system's folder dialog, where there is one. It gives "" if cancelled. */
  chooseFolder?: () => Promise<string>;
};
