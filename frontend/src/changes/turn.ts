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
