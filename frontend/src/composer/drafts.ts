import { recall, remember, useRemembered } from "../storage/remembered";

const key = (session: string) => `draft:${session}`;

export const useDraft = (session: string) => useRemembered(key(session));

export const setDraft = (session: string, text: string) => remember(key(session), text);

/** Puts text back in a draft, after whatever is there. */
export function restoreDraft(session: string, text: string) {
  setDraft(session, [recall(key(session)), text].filter(Boolean).join("\n\n"));
}

/** Drops what was sent. What was typed meanwhile stays, and follows a new session to its id. */
export function settleDraft(from: string, to: string, sent: string) {
  const draft = recall(key(from));
  setDraft(from, "");
  setDraft(to, draft.startsWith(sent) ? draft.slice(sent.length) : draft);
}
