import * as saved from "idb-keyval";
import { create } from "zustand";
import type { Image } from "../gen/sdk/pb/message_pb";
import type { TextFile } from "./quoted";

export type Attached = Image | TextFile;

export const isText = (one: Attached): one is TextFile => "text" in one;

export const isImage = (one: Attached): one is Image => !isText(one);

const useAll = create<Record<string, Attached[]>>(() => ({}));

const none: Attached[] = [];
const of = (session: string) => useAll.getState()[session] ?? none;

// These are too large for localStorage. If they can't be saved, they still last as long as the page.
function set(session: string, all: Attached[]) {
  if (all.length === 0 && of(session).length === 0) return;
  useAll.setState({ [session]: all });
  (all.length > 0 ? saved.set(session, all) : saved.del(session)).catch(console.warn);
}

const loaded = new Set<string>();

/** Brings back what a session's draft had before the page was loaded. */
export async function loadAttached(session: string) {
  if (loaded.has(session)) return;
  loaded.add(session);
  const earlier = await saved.get<Attached[]>(session).catch(console.warn);
  if (earlier) set(session, [...earlier, ...of(session)]);
}

/** Where a draft's attachments wait while a message is edited. */
export const asideOf = (session: string) => `aside:${session}`;

export function forgetAttached(session: string) {
  useAll.setState({ [session]: none, [asideOf(session)]: none });
  saved.delMany([session, asideOf(session)]).catch(console.warn);
}

/** Removes them all, and gives them. */
export function takeAttached(session: string) {
  const all = of(session);
  set(session, none);
  return all;
}

/** The images and files of a session's draft. */
export const useAttached = (session: string) => useAll((all) => all[session] ?? none);

export const attach = (session: string, more: Attached[]) => set(session, [...of(session), ...more]);

export function detach(session: string, gone: Attached[]) {
  set(
    session,
    of(session).filter((one) => !gone.includes(one)),
  );
}

/** Drops what was sent. What was attached meanwhile stays, and follows a new session to its id. */
export function settleAttached(from: string, to: string, sent: Attached[]) {
  detach(from, sent);
  if (from === to) return;
  attach(to, of(from));
  set(from, none);
}
