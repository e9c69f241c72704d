import { ShieldAlert, ShieldCheck, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import { Disclosure } from "../design/Disclosure";
import { Exact } from "../design/Exact";
import type { FileAccess, Holder, Reach } from "../gen/host/api/apipb/api_pb";

function standing({ runner, gaps }: Holder) {
  if (!runner) return { Icon: ShieldOff, ink: "text-muted", text: "Not confined" };
  if (runner === "none") return { Icon: ShieldOff, ink: "text-bad", text: "Unconfined" };
  if (gaps.length > 0)
    return { Icon: ShieldAlert, ink: "text-accent", text: `Confined by ${runner}, with gaps` };
  return { Icon: ShieldCheck, ink: "text-good", text: `Confined by ${runner}` };
}

const line = ({ name, detail, by }: Reach) => name + (detail && `, ${detail}`) + (by && ` (by ${by})`);

/** One process, and all that it may reach. */
export function HolderView({ holder }: { holder: Holder }) {
  const { Icon, ink, text } = standing(holder);
  return (
    <article aria-label={holder.name} className="panel">
      <div className="flex items-center gap-2.5 border-line border-b px-3 py-2">
        <h4 className="font-medium">{holder.name}</h4>
        <span className="truncate text-muted text-xs">{holder.tools.join(", ")}</span>
        <span className={`ml-auto flex shrink-0 items-center gap-1.5 text-xs ${ink}`}>
          <Icon className="size-3.5" />
          {text}
        </span>
      </div>
      <dl className="grid grid-cols-[5rem_minmax(0,1fr)] items-baseline px-3 py-1.5">
        <Fact name="Files">
          {holder.files.map((files) => (
            <Files key={`${files.access} ${files.what} ${files.by} ${files.paths[0]}`} files={files} />
          ))}
        </Fact>
        <Lines name="Network" lines={holder.network.map(line)} />
        <Lines name="Secrets" lines={holder.secrets.map(line)} />
        <Lines name="Programs" lines={holder.programs} />
        {holder.receives.length > 0 && <Lines name="Receives" lines={holder.receives.map(line)} />}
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
            <code className="text-muted text-xs/7">{holder.hash}</code>
          </Fact>
        )}
      </dl>
    </article>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <dt className="text-muted text-xs">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}

function Lines({ name, lines, empty = "none" }: { name: string; lines: string[]; empty?: string }) {
  return (
    <Fact name={name}>
      <p className={`whitespace-pre-wrap py-1 ${lines.length > 0 ? "" : "text-muted"}`}>
        <Exact text={lines.join("\n") || empty} />
      </p>
    </Fact>
  );
}

function Files({ files: { access, what, by, paths } }: { files: FileAccess }) {
  return (
    <Disclosure
      summary={
        <>
          <span className={`w-12 shrink-0 ${access === "write" ? "text-accent" : ""}`}>{access}</span>
          <span className="truncate">
            <span className="mr-2 text-ink">{by ? `${what}, by ${by}` : what}</span>{" "}
            <code className="text-xs">
              <Exact text={paths.join(" ")} />
            </code>
          </span>
        </>
      }
      aside={paths.length > 1 && `${paths.length} paths`}
    >
      <pre className="whitespace-pre-wrap pl-14 text-xs/5">
        <Exact text={paths.join("\n")} />
      </pre>
    </Disclosure>
  );
}
