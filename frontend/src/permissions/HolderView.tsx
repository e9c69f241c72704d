import { ShieldAlert, ShieldCheck, ShieldOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../design/Button";
import { Disclosure } from "../design/Disclosure";
import { Exact } from "../design/Exact";
import { Segments } from "../design/Segments";
import type { FileAccess, Holder, Reach } from "../gen/host/api/apipb/api_pb";
import type { Process } from "../gen/host/api/apipb/processes_pb";
import { serverOf } from "../mcp/names";
import { showSettingsPage } from "../settings/offer";
import { Processes } from "./Processes";
import { ProcessLog } from "./ProcessLog";
import { verbs } from "./verbs";

export function standing({ runner, gaps }: Holder) {
  if (!runner) return { Icon: ShieldOff, ink: "text-muted", text: "Not confined" };
  if (runner === "none") return { Icon: ShieldOff, ink: "text-bad", text: "Unconfined" };
  if (gaps.length > 0)
    return { Icon: ShieldAlert, ink: "text-accent", text: `Confined by ${runner}, with gaps` };
  return { Icon: ShieldCheck, ink: "text-good", text: `Confined by ${runner}` };
}

type Props = { project: string; holder: Holder; processes: Process[]; onChange: () => void };

const tabs = [
  ["reach", "What it reaches"],
  ["log", "Log"],
] as const;

/** One holder: what it is doing, and all that it may reach. */
export function HolderView({ project, holder, processes, onChange }: Props) {
  const { Icon, ink, text } = standing(holder);
  const [tab, setTab] = useState<(typeof tabs)[number][0]>("reach");
  return (
    <article aria-label={holder.name} className="space-y-3">
      <div>
        <h3 className="wrap-anywhere pr-8 font-semibold text-base">
          <Exact text={holder.name} />
        </h3>
        <p className={`flex items-center gap-1.5 text-xs ${ink}`}>
          <Icon className="size-3.5" />
          {text}
        </p>
      </div>
      {serverOf(holder.name) && (
        <Button look="outline" onClick={() => showSettingsPage("MCP")}>
          Its entry and its grants…
        </Button>
      )}
      {holder.runner && (
        <>
          <Processes processes={processes} onChange={onChange} />
          <Segments name="Show" value={tab} choices={tabs} onChoose={setTab} />
        </>
      )}
      {tab === "log" ? <ProcessLog project={project} holder={holder.name} /> : <Facts holder={holder} />}
    </article>
  );
}

function Facts({ holder }: { holder: Holder }) {
  return (
    <dl className="panel px-3 pb-2">
      {holder.tools.length > 0 && <Lines name="Tools" lines={[holder.tools.join(", ")]} />}
      <Fact name="Files">
        {holder.files.map((files) => (
          <Files key={`${files.access} ${files.what} ${files.by} ${files.paths[0]}`} files={files} />
        ))}
      </Fact>
      <Reaches name="Network" reaches={holder.network} />
      <Reaches name="Secrets" reaches={holder.secrets} />
      <Lines name="Programs" lines={holder.programs} />
      {holder.receives.length > 0 && <Reaches name="From the host" reaches={holder.receives} />}
      {holder.limits.length > 0 && <Lines name="Limits" lines={holder.limits} />}
      {holder.runner && (
        <Lines
          name="Gaps"
          lines={holder.gaps.map((gap) => `${gap.boundary}: ${gap.text}`)}
          empty="none: the operating system enforces all of this"
        />
      )}
      {holder.hash && (
        <Fact name="SHA-256">
          <code className="text-muted text-xs">{holder.hash}</code>
        </Fact>
      )}
    </dl>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <dt className="mt-2.5 font-medium text-muted text-xs">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}

function Lines({ name, lines, empty = "none" }: { name: string; lines: string[]; empty?: string }) {
  return (
    <Fact name={name}>
      <p className={`whitespace-pre-wrap ${lines.length > 0 ? "" : "text-muted"}`}>
        <Exact text={lines.join("\n") || empty} />
      </p>
    </Fact>
  );
}

function Reaches({ name, reaches }: { name: string; reaches: Reach[] }) {
  if (reaches.length === 0) return <Lines name={name} lines={[]} />;
  return (
    <Fact name={name}>
      {reaches.map(({ name, detail, by }) => (
        <p key={`${name} ${detail} ${by}`} className="py-0.5">
          <Exact text={name} />{" "}
          <span className="text-muted text-xs">
            <Exact text={detail + (by && ` (by ${by})`)} />
          </span>
        </p>
      ))}
    </Fact>
  );
}

function Files({ files: { access, what, by, paths } }: { files: FileAccess }) {
  return (
    <Disclosure
      summary={
        <>
          <span
            className={`w-11 shrink-0 ${access === "write" || access === "read" ? verbs[access].ink : ""}`}
          >
            {access}
          </span>
          <span title={what} className="truncate">
            <span className="mr-2 text-ink">{by ? `${what}, by ${by}` : what}</span>{" "}
            <code className="text-xs">
              <Exact text={paths.join(" ")} />
            </code>
          </span>
        </>
      }
    >
      <pre className="whitespace-pre-wrap pl-13 text-xs/5">
        <Exact text={paths.join("\n")} />
      </pre>
    </Disclosure>
  );
}
