import { Exact } from "../design/Exact";
import { AuditAction, type AuditEntry } from "../gen/sdk/pb/permission_pb";
import { When } from "./When";
import { words } from "./words";

export function AuditTrail({ entries }: { entries: AuditEntry[] }) {
  if (entries.length === 0) return <p className="panel px-3 py-2 text-muted">Nothing has happened yet.</p>;
  return (
    <ol className="panel divide-y divide-line text-xs">
      {entries.toReversed().map(({ time, action, permission, detail }, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: entries have no id, and their rows no state
        <li key={i} className="wrap-anywhere px-3 py-2">
          <p className="flex justify-between gap-3 text-muted">
            <span className="font-medium text-ink capitalize">{AuditAction[action]?.toLowerCase()}</span>
            <When time={time} />
          </p>
          {permission && (
            <code>
              <Exact text={words(permission)} />
            </code>
          )}
          <p className="whitespace-pre-wrap text-muted">
            <Exact text={detail} />
          </p>
        </li>
      ))}
    </ol>
  );
}
