import { useMemo, useSyncExternalStore } from "react";
import { recall, remember, useRemembered } from "../storage/remembered";
import type { Comment } from "./review";

const key = (session: string) => `comments:${session}`;

const parse = (text: string): Comment[] => (text ? JSON.parse(text) : []);

const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The session's drafts, which survive a reload. */
export function useComments(session: string) {
  const text = useRemembered(key(session));
  return useMemo(() => parse(text), [text]);
}

/** Those on one file. Typing in another's changes nothing here. */
export function useCommentsOn(session: string, path: string) {
  const text = useSyncExternalStore(subscribe, () =>
    JSON.stringify(parse(recall(key(session))).filter((comment) => comment.path === path)),
  );
  return useMemo(() => parse(text), [text]);
}

function change(session: string, edit: (comments: Comment[]) => Comment[]) {
  const comments = edit(parse(recall(key(session))));
  remember(key(session), comments.length > 0 ? JSON.stringify(comments) : "");
  for (const listener of listeners) listener();
}

export const saveComment = (session: string, comment: Comment) =>
  change(session, (all) =>
    all.some(({ id }) => id === comment.id)
      ? all.map((one) => (one.id === comment.id ? comment : one))
      : [...all, comment],
  );

/** Drops comments, but for those that have been edited since. */
export const dropComments = (session: string, dropped: Comment[]) =>
  change(session, (all) =>
    all.filter((one) => !dropped.some(({ id, text }) => id === one.id && text === one.text)),
  );
