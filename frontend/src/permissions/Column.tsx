import { type CSSProperties, type KeyboardEvent, type ReactNode, useEffect, useId } from "react";
import { grouped } from "./graph";

export type Node = {
  id: string;
  group: string;
  /** What a screen reader says of it, and then of its lines. */
  label: string;
  about: string;
  /** It has no line to what is chosen. */
  apart: boolean;
  face: ReactNode;
};

type Props = {
  name: string;
  side: string;
  nodes: Node[];
  chosen?: string;
  onChoose: (id?: string) => void;
  onPoint: (id?: string) => void;
  /** Follows a line to the other column. */
  across: { key: string; go: () => void };
};

/** One side of the map, as a list in which the arrow keys choose. */
export function Column({ name, side, nodes, chosen, onChoose, onPoint, across }: Props) {
  const id = useId();
  const at = nodes.findIndex((node) => node.id === chosen);
  const joined = nodes.some(({ apart }) => apart) ? nodes.flatMap(({ apart }, i) => (apart ? [] : i)) : [];
  const [first, last] = [joined[0], joined.at(-1)];
  // Shows the last and then the first, and so as many as fit of what is chosen or joined to it.
  useEffect(() => {
    for (const i of [last, first])
      document.getElementById(`${id}-${i}`)?.scrollIntoView({ block: "nearest" });
  }, [id, first, last]);

  function onKeyDown(event: KeyboardEvent) {
    const end = nodes.length - 1;
    const to = { ArrowDown: Math.min(at + 1, end), ArrowUp: Math.max(at - 1, 0), Home: 0, End: end }[
      event.key
    ];
    if (to !== undefined) onChoose(nodes[to]?.id);
    else if (event.key === across.key) across.go();
    else if (event.key === "Escape" && at >= 0) onChoose();
    else return;
    event.preventDefault();
  }

  const groups = grouped(nodes);
  // Rows grow shorter, so that the column scrolls only once they would be hard to read.
  const row = `clamp(1.375rem, (100cqh - ${groups.length} * 1.625rem) / ${nodes.length} - 0.1875rem, 1.875rem)`;

  return (
    <div
      role="listbox"
      aria-label={name}
      aria-activedescendant={at >= 0 ? `${id}-${at}` : undefined}
      data-side={side}
      tabIndex={0}
      onKeyDown={onKeyDown}
      style={{ "--row": row } as CSSProperties}
      className="group flex [container-type:size] min-h-0 flex-col justify-between gap-2 overflow-y-auto rounded-lg p-2 has-aria-selected:outline-none"
    >
      {groups.map(([heading, members]) => (
        // biome-ignore lint/a11y/useSemanticElements: a listbox's groups are no fieldsets
        <div key={heading} role="group" aria-label={heading} className="space-y-0.75">
          <p aria-hidden className="truncate px-1 font-medium text-muted text-xs">
            {heading}
          </p>
          {members.map((node) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the keys go to the list
            // biome-ignore lint/a11y/useFocusableInteractive: and so does the focus
            <div
              key={node.id}
              id={`${id}-${nodes.indexOf(node)}`}
              role="option"
              aria-label={node.label}
              aria-description={node.about}
              aria-selected={node.id === chosen}
              data-node={node.id}
              onClick={() => onChoose(node.id === chosen ? undefined : node.id)}
              onPointerEnter={() => onPoint(node.id)}
              onPointerLeave={() => onPoint()}
              className={`flex h-(--row) cursor-default scroll-my-8 items-center gap-2 rounded-lg border px-2.5 hover:border-muted aria-selected:border-ink aria-selected:ring-1 aria-selected:ring-ink group-focus-visible:aria-selected:border-accent group-focus-visible:aria-selected:ring-accent ${node.apart ? "border-line text-muted" : "border-edge bg-raised shadow-raised"}`}
            >
              {node.face}
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}
