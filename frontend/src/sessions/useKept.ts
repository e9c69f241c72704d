import { useEffect } from "react";
import { forgetAttached } from "../composer/attached";
import { news } from "../notices/news";
import { forgetAll, recall, remember, useRemembered } from "../storage/remembered";
import { useSessions } from "./store";

const unread = (session: string) => `unread:${session}`;

/** Whether a run has ended since the user last had the session open. */
export const useUnread = (session: string) => useRemembered(unread(session)) !== "";

/** Keeps what the page holds of each session in step with the list. */
export function useKept() {
  useEffect(
    () =>
      useSessions.subscribe(({ list, open }, { list: earlier }) => {
        if (recall(unread(open))) remember(unread(open), "");
        if (!list || !earlier || list === earlier) return;
        const gone = new Map(earlier.map((session) => [session.id, session]));
        for (const session of list) {
          const { id } = session;
          if (id !== open && news(gone.get(id), session)) remember(unread(id), "yes");
          gone.delete(id);
        }
        for (const id of gone.keys()) {
          forgetAll(`:${id}`);
          forgetAttached(id);
        }
      }),
    [],
  );
}
