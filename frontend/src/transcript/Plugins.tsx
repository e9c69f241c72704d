import { MessagesSquare, Puzzle } from "lucide-react";
import type { ReactNode } from "react";
import { Disclosure } from "../design/Disclosure";
import type { Turn } from "../gen/sdk/pb/host_pb";
import type { PluginNotice, Revision } from "../gen/sdk/pb/session_pb";

// A plugin's words are always plain text, after its name and behind a violet bar, as nothing of Skep's or the user's is.
const words = "wrap-anywhere whitespace-pre-wrap border-violet/50 border-l-2 pl-3.5 empty:hidden";

export function PluginNoticeView({ notice: { plugin, text } }: { notice: PluginNotice }) {
  return (
    <div role="status" className="my-3 space-y-1">
      <p className="flex items-center gap-2 text-muted">
        <Puzzle className="size-3.5 text-violet" />
        The {plugin} plugin says
      </p>
      <p className={`ml-1.5 ${words}`}>{text}</p>
    </div>
  );
}

/** Says who speaks from here on, and opens to what they were told. `seat` counts the run's speakers. */
export function TurnView({ turn, seat }: { turn: Turn; seat: number }) {
  const { speaker, model, plugin, readOnly, text } = turn;
  return (
    <div className="mt-5 border-line border-t pt-2">
      <Disclosure
        summary={
          <>
            <span
              className={`flex min-w-0 items-center gap-2 font-medium ${seat % 2 ? "text-teal" : "text-blue"}`}
            >
              <MessagesSquare className="size-3.5" />
              <span className="truncate">{speaker ? `${speaker}'s turn` : "Another turn"}</span>
            </span>
            <code className="truncate text-xs">{model}</code>
          </>
        }
        aside={
          <>
            {readOnly && <span>Read-only</span>}
            <span title={`Given by the ${plugin} plugin`} className="flex items-center gap-1">
              <Puzzle className="size-3 text-violet" />
              {plugin}
            </span>
          </>
        }
      >
        <p className={`ml-1.5 text-muted ${words}`}>{text}</p>
      </Disclosure>
    </div>
  );
}

export function RevisionView({ revision: { plugin, edits, text } }: { revision: Revision }) {
  const changed = Object.entries(edits);
  return (
    <Deed plugin={plugin} deed={changed.length > 0 ? "changed what the model sees" : "told the model"}>
      {changed.map(([node, edit]) => (
        <div key={node}>
          <p className="text-muted text-xs">In place of #{node}</p>
          <p className={words}>{edit}</p>
        </div>
      ))}
      <p className={words}>{text}</p>
    </Deed>
  );
}

export function SentView({ plugin, text }: { plugin: string; text: string }) {
  return (
    <Deed plugin={plugin} deed="told the model">
      <p className={words}>{text}</p>
    </Deed>
  );
}

function Deed({ plugin, deed, children }: { plugin: string; deed: string; children: ReactNode }) {
  return (
    <Disclosure
      summary={
        <>
          <Puzzle className="size-3.5 text-violet" />
          <span className="truncate">
            The {plugin} plugin {deed}
          </span>
        </>
      }
    >
      <div className="ml-1.5 space-y-2">{children}</div>
    </Disclosure>
  );
}
