import { create } from "zustand";
import { client } from "../host/client";
import { openSession, useSessions } from "../sessions/store";
import { type End, extend } from "./pages";
import { showEnd, useShown } from "./shown";
import { latestTranscript } from "./store";
import type { Stretch } from "./stretch";
import { headOf, pageSize } from "./transcript";

type Sought = {
  /** The node that the user asked to see. It is a new object each time, so that asking again scrolls again. */
  target?: { node: number };
  /** The path around it, if the transcript doesn't have it. The head stays where it is. */
  excerpt?: Stretch & { tip: number };
};

export const useSought = create<Sought>(() => ({}));

let asked = 0;

export function showLatest() {
  asked++;
  showEnd();
  useSought.setState({}, true);
}

useSessions.subscribe((now, before) => now.visits !== before.visits && showLatest());

/** Brings a node into view, and changes nothing. */
export async function showNode(session: string, node: number) {
  if (useSessions.getState().open !== session) openSession(session);
  const mine = ++asked;
  const target = { node };
  const has = (part?: Pick<Stretch, "nodes" | "above">) =>
    part !== undefined && node > part.above && part.nodes.some(({ id }) => id === node);
  function onPath() {
    if (latestTranscript().session !== session) return false;
    if (has(useShown.getState())) return true;
    if (has(latestTranscript())) showEnd();
    return has(latestTranscript());
  }
  if (onPath()) return useSought.setState({ target }, true);
  if (has(useSought.getState().excerpt)) return useSought.setState({ target });
  const excerpt = await pageAround(session, node);
  // The transcript may have opened meanwhile.
  if (mine === asked) useSought.setState(onPath() ? { target } : { target, excerpt }, true);
}

async function pageAround(session: string, node: number) {
  const before = node + pageSize / 2;
  const { nodes: ends, branches } = await client.getTree({ session, branch: node, before, limit: 1 });
  const { nodes } = await client.getSession({ session, leaf: ends[0]?.id, limit: pageSize });
  const tip = branches.find(({ id }) => id === ends[0]?.branch)?.tip ?? 0;
  return { nodes, above: nodes[0]?.parent ?? 0, more: tip > headOf({ nodes }), tip };
}

export async function extendExcerpt(end: End) {
  const [session, { excerpt }] = [useSessions.getState().open, useSought.getState()];
  if (!excerpt) return;
  const withPage = await extend(excerpt, end, session, excerpt.tip);
  if (useSought.getState().excerpt === excerpt)
    useSought.setState({ excerpt: { ...excerpt, ...withPage(excerpt) } });
}
