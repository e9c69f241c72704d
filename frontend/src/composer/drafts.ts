import { recall, remember, useRemembered } from "../storage/remembered";

const key = (session: string) => `draft:${session}`;

export const useDraft = (session: string) => useRemembered(key(session));

export const setDraft = (session: string, text: string) => remember(key(session), text);

/** Empties a draft, and gives what it had. */
export function takeDraft(session: string) {
  const text = recall(key(session));
  setDraft(session, "");
  return text;
}

/** Puts text back in a draft, after whatever is there. */
export function restoreDraft(session: string, text: string) {
  setDraft(session, [recall(key(session)), text].filter(Boolean).join("\n\n"));
}

/** Takes out what `restoreDraft` put in, unless the user has changed it. */
export function withdrawDraft(session: string, text: string) {
  const [draft, end] = [`\n\n${recall(key(session))}`, `\n\n${text}`];
  if (draft.endsWith(end)) setDraft(session, draft.slice(2, -end.length));
}

/** Starts the draft with a command. What was there becomes its argument. */
export function startDraft(session: string, command: string) {
  setDraft(session, `${command} ${recall(key(session))}`);
}

/** Adds a word to the end of the draft. */
export function extendDraft(session: string, word: string) {
  setDraft(session, `${recall(key(session)).replace(/\S$/, "$& ")}${word} `);
}

/** Drops what was sent. What was typed meanwhile stays, and follows a new session to its id. */
export function settleDraft(from: string, to: string, sent: string) {
  const draft = recall(key(from));
  setDraft(from, "");
  setDraft(to, draft.startsWith(sent) ? draft.slice(sent.length) : draft);
}
