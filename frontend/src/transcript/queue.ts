import type { Node, Queued } from "../gen/sdk/pb/session_pb";

/** The undelivered messages of the run that the node before `end` belongs to, by node id. */
export function waiting(nodes: Node[], end = nodes.length): Map<number, Queued> {
  const settled = new Set<number>();
  const found: [number, Queued][] = [];
  for (let i = end - 1; i >= 0; i--) {
    const node = nodes[i];
    if (!node || node.kind.case === "runStart" || node.kind.case === "runEnd") break;
    settled.add(node.kind.case === "withdrawn" ? node.kind.value : node.delivers);
    if (node.kind.case === "queued" && !settled.has(node.id)) found.unshift([node.id, node.kind.value]);
  }
  return new Map(found);
}
