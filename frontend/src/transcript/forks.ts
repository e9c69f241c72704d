import type { Branch, Node } from "../gen/sdk/pb/session_pb";

/** The ways on from one node, oldest first, each by where it was last left. The path takes number `at`. */
export type Fork = { ends: number[]; at: number };

/** The forks of a path, by the first message after each. A branch with no message of the user's doesn't count. */
export function forksOf(nodes: Node[], branches: Branch[]): Map<number, Fork> {
  const forks = new Map<number, Fork>();
  const spoken = branches.filter(({ title }) => title);
  if (spoken.length < 2) return forks;
  let fork: Fork | undefined;
  for (const { id, parent, kind } of nodes) {
    const others = spoken.filter(({ from }) => from === parent);
    const stem = others[0] && branches.find(({ id }) => id === others[0]?.stem);
    const ways = stem ? [stem, ...others] : others;
    if (ways.length > 1) {
      const at = Math.max(
        0,
        ways.findIndex((way) => way.id === id),
      );
      fork = { ends: ways.map((way) => latest(way, parent, spoken)), at };
    }
    if (fork && (kind.case === "message" || kind.case === "slash" || kind.case === "userCall")) {
      forks.set(id, fork);
      fork = undefined;
    }
  }
  return forks;
}

/** The newest tip of a branch, or of those that leave it after a node. */
function latest({ id, tip }: Branch, after: number, branches: Branch[]): number {
  const tips = new Map([[id, tip]]);
  for (const one of branches) if (one.from > after && tips.has(one.stem)) tips.set(one.id, one.tip);
  return Math.max(...tips.values());
}
