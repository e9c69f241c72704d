import { client } from "../host/client";
import { type Stretch, withEarlier, withLater } from "./stretch";
import { headOf, pageSize } from "./transcript";

export type End = "earlier" | "later";

/** Fetches the next page at one end, on the path to `leaf`. It gives the way to add that. */
export async function extend(from: Stretch, end: End, session: string, leaf: number) {
  const place = end === "earlier" ? { leaf: from.above } : { leaf, after: headOf(from) };
  const { nodes } = await client.getSession({ session, limit: pageSize, ...place });
  return (stretch: Stretch) =>
    end === "earlier" ? withEarlier(stretch, nodes) : withLater(stretch, nodes, leaf);
}
