import { type GetTreeResponse, NodeKind, type Outline } from "../gen/host/api/apipb/tree_pb";

export const filters = [
  ["messages", "Messages"],
  ["yours", "Yours"],
  ["labelled", "Labelled"],
  ["branches", "Branches"],
  ["all", "All"],
] as const;

export type Filter = (typeof filters)[number][0];

const messages = new Set([
  NodeKind.USER,
  NodeKind.REPLY,
  NodeKind.COMPACTION,
  NodeKind.SUMMARY,
  NodeKind.PIN,
  NodeKind.PLUGIN,
]);

/** The rows that a filter and a search leave. A branch's row is its first node, under its title. */
export function filtered(
  nodes: Outline[],
  tree: GetTreeResponse | undefined,
  filter: Filter,
  search: string,
): Outline[] {
  const labels = new Map(tree?.labels.map(({ node, text }) => [node, text]));
  const branches = new Map(tree?.branches.map((branch) => [branch.id, branch]));
  const tests: Record<Filter, (node: Outline) => boolean> = {
    messages: ({ id, kind }) => messages.has(kind) || labels.has(id),
    yours: ({ kind }) => kind === NodeKind.USER,
    labelled: ({ id }) => labels.has(id),
    branches: ({ id, branch }) => id === branch,
    all: () => true,
  };
  let rows = nodes.filter(tests[filter]);
  if (filter === "branches") {
    rows = rows.map((row) => ({
      ...row,
      kind: NodeKind.UNSPECIFIED,
      text: branches.get(row.branch)?.title || "No message of yours",
    }));
  }
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter(({ id, text, branch }) => {
    const all = `#${id} ${text} ${labels.get(id) ?? ""} ${branches.get(branch)?.name}`.toLowerCase();
    return words.every((word) => all.includes(word));
  });
}
