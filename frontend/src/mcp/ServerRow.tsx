import { ChevronRight } from "lucide-react";
import { Checkbox } from "../design/Checkbox";
import { Exact } from "../design/Exact";
import { McpStatus } from "../gen/host/api/apipb/mcp_pb";
import { mcpClient } from "./client";
import { ServerDetails, type ServerProps } from "./ServerDetails";
import { Status } from "./Status";
import { count, sources } from "./words";

type Props = ServerProps & { open: boolean; onToggle: () => void };

/** A server's switch and status, which open to its details. */
export function ServerRow({ open, onToggle, ...props }: Props) {
  const { project, server, change } = props;
  const { name, source, status, target, tools, enabled } = server;
  const overridden = status === McpStatus.OVERRIDDEN;
  return (
    <li aria-label={overridden ? `${name}, overridden` : name}>
      <div className="flex items-center pl-3">
        <div className={overridden ? "invisible" : ""}>
          <Checkbox
            checked={enabled}
            onChange={(on) => change(() => mcpClient.switchMcp({ project, name, enabled: on }))}
          >
            <span className="sr-only">Use {name} in this project</span>
          </Checkbox>
        </div>
        <button
          type="button"
          aria-expanded={open}
          onClick={onToggle}
          className="flex min-w-0 flex-1 items-center gap-3 rounded-lg px-3 py-2 text-left"
        >
          <span className="min-w-0 flex-1">
            <span className="flex items-center gap-2">
              <span className={`truncate font-medium ${overridden ? "text-muted line-through" : ""}`}>
                <Exact text={name} />
              </span>
              <span title={sources[source].about} className="tag text-muted">
                {sources[source].name}
              </span>
            </span>
            <code className="block truncate text-muted text-xs">
              <Exact text={target} />
            </code>
          </span>
          {tools.length > 0 && (
            <span className="shrink-0 text-muted text-xs">{count(tools.length, "tool")}</span>
          )}
          <Status status={status} />
          <ChevronRight className={`size-3.5 text-muted ${open ? "rotate-90" : ""}`} />
        </button>
      </div>
      {open && <ServerDetails {...props} />}
    </li>
  );
}
