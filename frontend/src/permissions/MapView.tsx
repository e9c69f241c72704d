import { Folder, Globe, KeyRound, MessagesSquare, ShieldCheck } from "lucide-react";
import { useRef, useState } from "react";
import { Exact } from "../design/Exact";
import type { Holder } from "../gen/host/api/apipb/api_pb";
import type { Process } from "../gen/host/api/apipb/processes_pb";
import { Column, type Node } from "./Column";
import { type Choice, type Line, type Thing, touches } from "./graph";
import { standing } from "./HolderView";
import { Legend, Lines } from "./Lines";
import { StateDot, StateWord, stateOf, stateWord } from "./State";
import { verbs } from "./verbs";

const icons = { Files: Folder, Network: Globe, Secrets: KeyRound, "From the host": MessagesSquare };

type Props = {
  holders: Holder[];
  things: Thing[];
  lines: Line[];
  processes: Process[];
  choice?: Choice;
  onChoose: (choice?: Choice) => void;
};

const sentence = ({ holder, verb, thing, by }: Line) =>
  `${holder} ${verbs[verb].says} ${thing.name}${by && ", granted"}.`;

/** Processes on the left, what they reach on the right, and the lines between. */
export function MapView({ holders, things, lines, processes, choice, onChoose }: Props) {
  const map = useRef<HTMLDivElement>(null);
  const [pointed, point] = useState<Choice>();
  const lit = choice ? lines.filter((line) => touches(line, choice)) : [];
  const node = (one: Choice) => ({
    id: one.id,
    about:
      lines
        .filter((line) => touches(line, one))
        .map(sentence)
        .join(" ") || "It reaches nothing but its own folder.",
    apart:
      choice !== undefined &&
      !(choice.side === one.side ? choice.id === one.id : lit.some((line) => touches(line, one))),
  });
  function column(side: Choice["side"], key: string, other: Choice["side"]) {
    function go() {
      const first =
        other === "thing"
          ? things.find((thing) => lit.some((line) => line.thing === thing))?.id
          : lit[0]?.holder;
      if (choice?.side === side && first) onChoose({ side: other, id: first });
      map.current?.querySelector<HTMLElement>(`[data-side=${other}]`)?.focus();
    }
    return {
      side,
      chosen: choice?.side === side ? choice.id : undefined,
      onChoose: (id?: string) => onChoose(id === undefined ? undefined : { side, id }),
      onPoint: (id?: string) => point(id === undefined ? undefined : { side, id }),
      across: { key, go },
    };
  }

  const holderNodes = holders.map((holder): Node => {
    const state = stateOf(processes.filter((process) => process.holder === holder.name));
    const { Icon, ink, text } = standing(holder);
    return {
      ...node({ side: "holder", id: holder.name }),
      group: holder.group || "Other",
      label: `${holder.name}, ${stateWord(state)}. ${text}`,
      face: (
        <>
          <StateDot state={state} />
          <span title={holder.name} className="truncate font-medium">
            <Exact text={holder.name} />
          </span>
          {Icon !== ShieldCheck && <Icon className={`size-3.5 ${ink}`} />}
          <span className="ml-auto flex">
            <StateWord state={state} />
          </span>
        </>
      ),
    };
  });
  const thingNodes = things.map(({ id, name, kind, group, granted }): Node => {
    const Icon = icons[kind];
    // A path's end says the most, so its folder gives way.
    const folder = name.startsWith("/") ? name.slice(0, name.lastIndexOf("/")) : "";
    return {
      ...node({ side: "thing", id }),
      group,
      label: granted ? `${name}, granted` : name,
      face: (
        <>
          <Icon className="size-3.5 text-muted" />
          <span title={name} className="flex min-w-0">
            <span className="truncate text-muted">
              <Exact text={folder} />
            </span>
            <span className={`shrink-0 truncate ${folder ? "max-w-4/5" : "max-w-full"}`}>
              <Exact text={name.slice(folder.length).replace(/^https?:\/\//, "")} />
            </span>
          </span>
          {granted && (
            <span className="tag ml-auto border-edge border-dashed text-muted leading-4">granted</span>
          )}
        </>
      ),
    };
  });

  return (
    <section aria-label="Map" className="panel flex min-h-0 flex-1 flex-col rounded-xl">
      <div
        ref={map}
        className="grid min-h-0 flex-1 grid-cols-[minmax(13.25rem,4fr)_minmax(4rem,6fr)_minmax(14rem,5fr)] grid-rows-[minmax(0,1fr)] px-1"
      >
        <Column name="Processes" nodes={holderNodes} {...column("holder", "ArrowRight", "thing")} />
        <Lines
          lines={lines}
          choice={choice ?? pointed}
          up={new Set(processes.filter(({ problem }) => !problem).map(({ holder }) => holder))}
        />
        <Column name="What they reach" nodes={thingNodes} {...column("thing", "ArrowLeft", "holder")} />
      </div>
      <Legend />
    </section>
  );
}
