import { useMemo } from "react";
import { recall, remember, useRemembered } from "../storage/remembered";
import type { Written } from "../transcript/message";
import { asideOf, attach, loadAttached, takeAttached } from "./attached";
import { restoreDraft, takeDraft } from "./drafts";
import { putBack } from "./putBack";

/** An earlier message that is in the composer. It is remembered, so that the way back outlasts a reload. */
export type Edit = {
  node: number;
  /** The head before any edit, the one that this edit left, and the one that it came to. */
  back: number;
  left: number;
  head: number;
  /** How many files the turns that were left are known to have changed. */
  changed: number;
};

/** `aside` is the draft that waits, and `text` and `attached` tell whether the message has been touched. */
type Kept = Edit & { aside: string; text: string; attached: number };

const key = (session: string) => `editing:${session}`;

const parse = (text: string): Kept | undefined => (text ? JSON.parse(text) : undefined);

export const editOf = (session: string) => parse(recall(key(session)));

export function useEdit(session: string) {
  const text = useRemembered(key(session));
  return useMemo(() => parse(text), [text]);
}

/** Sets the draft aside, and puts the message in its place. */
export async function beginEdit(session: string, edit: Edit, message: Written) {
  await endEdit(session);
  await loadAttached(asideOf(session));
  attach(asideOf(session), takeAttached(session));
  const attached = message.files.length + message.images.length;
  remember(
    key(session),
    JSON.stringify({ ...edit, aside: takeDraft(session), text: message.text, attached }),
  );
  await putBack(session, message);
}

/** Takes the message out of the composer. If the user has changed it, this gives the way to put that back. */
export function takeEdit(session: string) {
  const [edit, text, attached] = [editOf(session), takeDraft(session), takeAttached(session)];
  if ((text === edit?.text && attached.length === edit.attached) || (!text && attached.length === 0)) return;
  return () => {
    restoreDraft(session, text);
    attach(session, attached);
  };
}

/** Brings back the draft that was set aside, after whatever the user has changed and not sent. */
export async function endEdit(session: string) {
  const edit = editOf(session);
  if (!edit) return;
  takeEdit(session)?.();
  remember(key(session), "");
  restoreDraft(session, edit.aside);
  await loadAttached(asideOf(session));
  attach(session, takeAttached(asideOf(session)));
}
