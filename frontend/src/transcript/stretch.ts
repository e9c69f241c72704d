import type { Node } from "../gen/sdk/pb/session_pb";
import { headOf, pageSize, type Transcript } from "./transcript";

/** The part of a path that is drawn. It has `more` if it stops short of the path's end. */
export type Stretch = Pick<Transcript, "nodes" | "above"> & { more: boolean };

/** The most nodes that are drawn. A page added at one end takes one from the other. */
export const limit = 3 * pageSize;

export const endOf = ({ nodes, above }: Transcript): Stretch => ({ nodes, above, more: false });

/** Adds the transcript's new nodes. One who is `reading` above keeps their rows, and is left behind when it is full. */
export function following(stretch: Stretch, transcript: Transcript, reading: boolean): Stretch {
  const last = headOf(stretch);
  if (stretch.more || headOf(transcript) <= last) return stretch;
  const nodes = [...stretch.nodes, ...transcript.nodes.filter(({ id }) => id > last)];
  if (transcript.above <= last && nodes.length <= (reading ? limit : limit / 2)) return { ...stretch, nodes };
  return reading ? { ...stretch, more: true } : endOf(transcript);
}

/** Adds a page, if it is the one that comes just before. */
export function withEarlier(stretch: Stretch, page: Node[]): Stretch {
  if (page.at(-1)?.id !== stretch.above) return stretch;
  const above = page[0]?.parent ?? 0;
  const nodes = [
    ...stretch.nodes.filter(({ id }) => id <= above),
    ...page,
    ...stretch.nodes.filter(({ id }) => id > stretch.above),
  ];
  return { nodes: nodes.slice(0, limit), above, more: stretch.more || nodes.length > limit };
}

/** Adds a page of the path to `leaf`, if it is the one that comes just after. */
export function withLater(stretch: Stretch, page: Node[], leaf: number): Stretch {
  if (page[0]?.parent !== headOf(stretch)) return stretch;
  const nodes = [...stretch.nodes, ...page].slice(-limit);
  return { nodes, above: Math.max(stretch.above, nodes[0]?.parent ?? 0), more: headOf({ nodes }) < leaf };
}
