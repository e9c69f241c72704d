import { CirclePause, Tag } from "lucide-react";
import { NodeKind, type Outline } from "../gen/host/api/apipb/tree_pb";
import { RunState } from "../gen/sdk/pb/session_pb";
import { type Edge, type Graph, onPath } from "./graph";
import { kinds } from "./kinds";
import { rowHeight } from "./useRowWindow";

/** A summary's first line is only a heading, and a compaction's only its cause. */
function lineOf({ kind, text }: Outline) {
  if (kind === NodeKind.SUMMARY) return "Summary of a branch that was left";
  if (kind === NodeKind.REPLY) return text.replace(/^(#+|>|[-*]) +|\*\*|`/g, "");
  return kind === NodeKind.COMPACTION ? `Compacted. ${text}` : text;
}

const laneWidth = 12;
const x = (lane: number) => (lane + 0.5) * laneWidth;

type Props = {
  id: string;
  node: Outline;
  index: number;
  total: number;
  graph: Graph;
  /** The lines from the row above, and to the row below. */
  edges: [Edge[], Edge[]];
  lanes: number;
  label?: string;
  /** It is the last that shows of its branch. */
  tip: boolean;
  here: boolean;
  active: boolean;
  onClick: () => void;
  onDoubleClick: () => void;
};

export function TreeRow({
  node,
  index,
  total,
  graph,
  edges,
  lanes,
  label,
  tip,
  here,
  active,
  ...rest
}: Props) {
  const { icon: Icon, name } = kinds[node.kind];
  const current = onPath(node, graph.reach) || here;
  const branch = tip ? graph.branches.get(node.branch) : undefined;
  return (
    <div
      {...rest}
      role="option"
      tabIndex={-1}
      aria-selected={active}
      aria-current={here && "location"}
      aria-posinset={index + 1}
      aria-setsize={total}
      style={{ top: index * rowHeight, height: rowHeight }}
      className="absolute inset-x-0 flex cursor-default items-center gap-1.5 rounded-lg px-1.5 outline-accent -outline-offset-2 hover:bg-hover aria-selected:bg-hover group-focus-visible:aria-selected:outline-2"
    >
      <svg
        aria-hidden
        width={lanes * laneWidth}
        height={rowHeight}
        className="shrink-0"
        fill="none"
        strokeWidth={1.5}
      >
        {edges.flatMap((side, i) =>
          side.map((edge) => (
            <Line
              key={`${i ? "below" : "above"} ${edge.from} ${edge.to}`}
              edge={edge}
              top={(i - 0.5) * rowHeight}
            />
          )),
        )}
        <circle
          cx={x(graph.lanes.get(node.branch) ?? 0)}
          cy={rowHeight / 2}
          r={3.25}
          className={current ? "fill-accent stroke-accent" : "fill-sunken stroke-muted"}
        />
      </svg>
      <Icon role="img" aria-hidden={false} aria-label={name} className="size-3.5 text-muted" />
      <span
        title={node.text}
        className={`min-w-8 flex-1 truncate ${current ? "" : "text-muted"} ${node.kind === NodeKind.USER ? "font-medium" : ""}`}
      >
        {lineOf(node) || name}
      </span>
      {label && (
        <span title={label} className="tag flex max-w-28 items-center gap-1 text-violet">
          <Tag className="size-3" />
          <span className="truncate">{label}</span>
        </span>
      )}
      {branch?.name && (
        <span title={branch.name} className="tag max-w-28 text-blue">
          {branch.name}
        </span>
      )}
      {branch?.state === RunState.INTERRUPTED && (
        <CirclePause
          role="img"
          aria-hidden={false}
          aria-label="Interrupted"
          className="size-3.5 text-accent"
        />
      )}
      {here && <span className="tag border-accent/30 bg-accent-wash text-accent">Here</span>}
    </div>
  );
}

/** Each of the two rows draws the whole line, and shows its own half. */
function Line({ edge: { from, to, current }, top }: { edge: Edge; top: number }) {
  const [middle, bottom] = [top + rowHeight / 2, top + rowHeight];
  return (
    <path
      d={`M${x(from)} ${top}C${x(from)} ${middle} ${x(to)} ${middle} ${x(to)} ${bottom}`}
      className={current ? "stroke-accent" : "stroke-edge"}
    />
  );
}
