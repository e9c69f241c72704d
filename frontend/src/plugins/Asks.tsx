import {
  Bell,
  Folder,
  Globe,
  KeyRound,
  type LucideIcon,
  MessagesSquare,
  SquareTerminal,
  TriangleAlert,
} from "lucide-react";
import { Exact } from "../design/Exact";
import { Notice } from "../design/Notice";
import type { PluginInfo } from "../gen/host/api/apipb/plugins_pb";

const icons: Record<string, LucideIcon> = {
  files: Folder,
  programs: SquareTerminal,
  network: Globe,
  secrets: KeyRound,
  conversation: MessagesSquare,
};

/** Where a plugin comes from, and all that it may do. */
export function Asks({ plugin }: { plugin: PluginInfo }) {
  const facts = { From: plugin.source, "SHA-256": plugin.hash, Adds: plugin.offers.join(", ") || "nothing" };
  return (
    <div className="space-y-2.5">
      <dl className="grid grid-cols-[auto_1fr] gap-x-3 gap-y-0.5 text-muted text-xs">
        {Object.entries(facts).map(([name, value]) => (
          <div key={name} className="contents">
            <dt>{name}</dt>
            <dd className="wrap-anywhere text-ink">
              <Exact text={value} />
            </dd>
          </div>
        ))}
      </dl>
      {plugin.warnings.map((warning) => (
        <Notice key={warning} tone="caution" icon={TriangleAlert} title={warning} />
      ))}
      <p className="font-medium">
        {plugin.asks.length > 0
          ? "It may do this, and nothing else:"
          : "It asks for nothing: no files, no network and no secrets."}
      </p>
      <ul className="space-y-1.5 empty:hidden">
        {plugin.asks.map(({ group, text, warning, added }) => {
          const Icon = icons[group] ?? Bell;
          return (
            <li key={text} className="flex gap-2.5">
              <Icon className="mt-0.5 text-muted" />
              <div className="wrap-anywhere min-w-0 flex-1">
                {text}
                {warning && <p className="text-accent text-xs">{warning}</p>}
              </div>
              {added && <span className="tag self-start text-accent">New</span>}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
