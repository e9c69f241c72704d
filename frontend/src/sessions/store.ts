import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import type { Session } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import { problemOf } from "../host/problem";
import { recall, remember } from "../storage/remembered";

type Sessions = {
  /** The archived too. Absent until the host first answers. */
  list?: Session[];
  problem?: Problem;
  /** The id of the session on screen, or "" for one that is yet to start. */
  open: string;
  /** Counts the user's moves, including those to where they already are. */
  visits: number;
};

export const useSessions = create<Sessions>(() => ({
  open: sessionStorage.getItem("open") ?? recall("open"),
  visits: 0,
}));

export const useOpenSession = () => useSessions(({ list, open }) => list?.find(({ id }) => id === open));

export function openSession(id: string) {
  // Each tab keeps its own, and a new one starts where the user last was.
  sessionStorage.setItem("open", id);
  remember("open", id);
  useSessions.setState(({ visits }) => ({ open: id, visits: visits + 1 }));
}

/** Marks a session as just sent to, unless the user has left it. */
export function revisit(id: string) {
  if (useSessions.getState().open === id) openSession(id);
}

/** Calls back whenever a session is opened or sent to. */
export function useOnVisit(callback: () => void) {
  const visit = useEffectEvent(callback);
  useEffect(() => useSessions.subscribe((now, before) => now.visits !== before.visits && visit()), []);
}

let fetching = false;
let stale = false;

/** Fetches the list. Calls made meanwhile share one more fetch. */
export async function refreshSessions() {
  stale = true;
  if (fetching) return;
  fetching = true;
  while (stale) {
    stale = false;
    try {
      const { sessions } = await client.listSessions({ archived: true });
      const { list, open } = useSessions.getState();
      const isOpen = ({ id }: Session) => id === open;
      // It has been deleted, here or elsewhere.
      if (open && (list?.some(isOpen) ?? true) && !sessions.some(isOpen)) openSession("");
      useSessions.setState({ list: sessions, problem: undefined });
    } catch (thrown) {
      useSessions.setState({ problem: problemOf(thrown) });
    }
  }
  fetching = false;
}
