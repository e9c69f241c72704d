import { useEffect, useRef, useState } from "react";
import { type Choice, type Line, touches } from "./graph";
import { grantedDashes, verbs } from "./verbs";

type Places = { width: number; holder: Map<string, number>; thing: Map<string, number> };

/** Where the middle of each node is, from the top of the drawing. */
function measure(drawing: Element): Places {
  const { top, width } = drawing.getBoundingClientRect();
  const middles = (side: string) =>
    new Map(
      [
        ...(drawing.parentElement?.querySelectorAll<HTMLElement>(`[data-side=${side}] [data-node]`) ?? []),
      ].map((node) => {
        const box = node.getBoundingClientRect();
        return [node.dataset.node ?? "", box.top + box.height / 2 - top];
      }),
    );
  return { width, holder: middles("holder"), thing: middles("thing") };
}

type Props = {
  lines: Line[];
  choice?: Choice;
  /** The holders that have a process now, whose lines are the stronger. */
  up: Set<string>;
};

/** The lines between the two columns, which it must stand between. The columns say the same in words. */
export function Lines({ lines, choice, up }: Props) {
  const drawing = useRef<SVGSVGElement>(null);
  const [places, setPlaces] = useState<Places>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: other lines come with other nodes
  useEffect(() => {
    const [svg, map] = [drawing.current, drawing.current?.parentElement];
    if (!svg || !map) return;
    const place = () => setPlaces(measure(svg));
    const resized = new ResizeObserver(place);
    resized.observe(map);
    map.addEventListener("scroll", place, true);
    return () => {
      resized.disconnect();
      map.removeEventListener("scroll", place, true);
    };
  }, [lines]);

  const lit = (line: Line) => choice !== undefined && touches(line, choice);
  return (
    <svg ref={drawing} aria-hidden className="pointer-events-none -mx-2 h-full min-h-0 w-[calc(100%+1rem)]">
      {lines
        .toSorted((a, b) => Number(lit(a)) - Number(lit(b)))
        .map((line) => {
          const [from, to] = [places?.holder.get(line.holder), places?.thing.get(line.thing.id)];
          if (!places || from === undefined || to === undefined) return null;
          const [end, middle] = [places.width - 3, places.width / 2];
          const { ink, width } = verbs[line.verb];
          return (
            <g
              key={`${line.holder} ${line.thing.id}`}
              data-lit={lit(line)}
              opacity={lit(line) ? 1 : choice ? 0.12 : up.has(line.holder) ? 0.9 : 0.5}
              className={`fill-current motion-safe:transition-opacity ${ink}`}
            >
              <path
                d={`M3 ${from}C${middle} ${from} ${middle} ${to} ${end} ${to}`}
                strokeWidth={width}
                strokeDasharray={line.by ? grantedDashes : undefined}
                className="fill-none stroke-current"
              />
              <circle cx={3} cy={from} r={3} />
              <circle cx={end} cy={to} r={3} />
            </g>
          );
        })}
    </svg>
  );
}

export function Legend() {
  const sample = (says: string, ink: string, width: number, dashes?: string) => (
    <span key={says} className="flex items-center gap-1.5">
      <svg aria-hidden className={`h-2 w-4 ${ink}`}>
        <path d="M0 4H16" strokeWidth={width} strokeDasharray={dashes} className="stroke-current" />
      </svg>
      {says}
    </span>
  );
  return (
    <p
      aria-hidden
      className="flex flex-wrap justify-center gap-x-3.5 border-line border-t px-3 py-1.5 text-muted text-xs"
    >
      {Object.values(verbs).map(({ says, ink, width }) => sample(says, ink, width))}
      {sample("granted", "text-ink", 1.5, grantedDashes)}
    </p>
  );
}
