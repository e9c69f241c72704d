import { Exact } from "../design/Exact";
import type { Grant } from "../gen/sdk/pb/permission_pb";
import { Grants } from "./Grants";
import type { Line, Thing } from "./graph";
import { verbs } from "./verbs";

type Props = { project: string; thing: Thing; lines: Line[]; grants: Grant[]; onChange: () => void };

/** One thing, all who reach it, and the grants that opened it. */
export function ThingView({ project, thing: { name }, lines, grants, onChange }: Props) {
  // A variable's name has a $ on the map, and none in its grant.
  const own = grants.filter(({ permission }) => permission?.target === name.replace(/^\$/, ""));
  return (
    <article aria-label={name} className="space-y-3">
      <h3 className="wrap-anywhere pr-8 font-semibold text-base">
        <Exact text={name} />
      </h3>
      {own.length > 0 && <Grants project={project} grants={own} onChange={onChange} />}
      <ul aria-label="Who reaches it" className="panel divide-y divide-line">
        {lines.map(({ holder, verb, by, notes }) => (
          <li key={holder} className="wrap-anywhere space-y-0.5 px-3 py-2">
            <p>
              <span className="font-medium">
                <Exact text={holder} />
              </span>{" "}
              <span className={verbs[verb].ink}>{verbs[verb].says}</span> it
              {by && <span className="text-muted">, by {by}</span>}
            </p>
            {[...new Set(notes)].map((note) => (
              <p key={note} className="text-muted text-xs">
                <Exact text={note} />
              </p>
            ))}
          </li>
        ))}
      </ul>
    </article>
  );
}
