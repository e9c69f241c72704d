import type { Node } from "../gen/sdk/pb/session_pb";

/** Whether a call of the model's changed a file in the run that ends at this place. */
export function changedFiles(nodes: Node[], end: number): boolean {
  for (let at = end - 1; at >= 0 && nodes[at]?.kind.case !== "runStart"; at--) {
    const { kind } = nodes[at] as Node;
    const part = kind.case === "message" ? kind.value.parts[0]?.kind : undefined;
    const users = nodes[at - 1]?.kind.case === "userCall";
    if (part?.case === "toolResult" && part.value.changedPaths.length > 0 && !users) return true;
  }
  return false;
}

/** How many files calls changed after a node. It is 0 if the node isn't among these. */
export function changedSince(nodes: Node[], node: number): number {
  if (!nodes.some(({ id }) => id === node)) return 0;
  const paths = nodes.flatMap(({ id, kind }) => {
    const part = id > node && kind.case === "message" ? kind.value.parts[0]?.kind : undefined;
    return part?.case === "toolResult" ? part.value.changedPaths : [];
  });
  return new Set(paths).size;
}
