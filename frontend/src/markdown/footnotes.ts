/** As much of Markdown's syntax tree as is used here. */
type Node = { type: string; value?: string; label?: string | null; children?: Node[]; data?: object };

const mark = (label: string): Node => ({
  type: "emphasis",
  data: { hName: "sup" },
  children: [{ type: "text", value: label }],
});

/** A remark plugin that leaves each note where it was written, since blocks are drawn one by one. */
export const footnotes = () => (root: Node) => void inPlace(root);

function inPlace(node: Node): Node[] {
  const label = node.label ?? "";
  if (node.type === "footnoteReference") return [mark(label)];
  // Its note is in another block.
  if (node.type === "text" && node.value?.includes("[^"))
    return node.value.split(/\[\^(\w+)\]/).map((value, i) => (i % 2 ? mark(value) : { type: "text", value }));
  node.children &&= node.children.flatMap(inPlace);
  if (node.type !== "footnoteDefinition") return [node];
  const children = [mark(label), ...(node.children ?? [])];
  return [{ type: "blockquote", data: { hName: "div", hProperties: { className: "footnote" } }, children }];
}
