import { type ReactNode, useState } from "react";
import { Button } from "../design/Button";
import { Confirmation } from "../design/Confirmation";
import { Exact } from "../design/Exact";
import { Notice } from "../design/Notice";
import { type McpServer, McpStatus } from "../gen/host/api/apipb/mcp_pb";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { Output } from "../tools/Output";
import { mcpClient } from "./client";
import { ServerDenials, ServerGrants } from "./ServerGrants";
import { ServerSignIn } from "./ServerSignIn";
import { canStart } from "./Status";

export type ServerProps = {
  project: string;
  server: McpServer;
  /** Makes a change, shows why if it fails, and reads everything again. */
  change: (write: () => Promise<unknown>) => void;
  onEdit: () => void;
};

export function ServerDetails({ project, server, change, onEdit }: ServerProps) {
  const { name, source, status, transport, target, error, tools, prompts, env, headers } = server;
  const [removing, setRemoving] = useState(false);
  const startable = canStart(status);
  const restart = () => mcpClient.checkMcpServer({ project, name, restart: true });
  const own = { project, server, onChange: () => change(restart) };
  const reread = () => change(async () => {});
  return (
    <div className="space-y-3 border-line border-t bg-raised p-3">
      {status === McpStatus.OVERRIDDEN && (
        <p className="text-muted">A later file's entry of this name holds in its place.</p>
      )}
      <ServerDenials {...own} />
      {error && <Failure error={error} />}
      {(server.signedIn || status === McpStatus.NEEDS_SIGN_IN) && <ServerSignIn {...own} onChange={reread} />}
      <dl className="grid grid-cols-[5rem_minmax(0,1fr)] items-baseline gap-y-2">
        <Fact name={transport === "stdio" ? "Command" : "URL"} text={target} />
        {env.length > 0 && <Fact name="Variables" text={env.join(" ")} />}
        {headers.length > 0 && <Fact name="Headers" text={headers.join(" ")} />}
        <Offered name="Tools" items={tools.map(({ ownName, description }) => [ownName, description])} />
        <Offered name="Prompts" items={prompts.map(({ command, description }) => [command, description])} />
        {server.resources && <Fact name="Resources">The model can list and read them.</Fact>}
        {((startable && transport === "stdio") || server.grants.length > 0) && (
          <Fact name="Grants">
            <ServerGrants {...own} />
          </Fact>
        )}
      </dl>
      <div className="flex gap-1.5">
        {startable && (
          <Button look="outline" onClick={() => change(restart)}>
            {status === McpStatus.RUNNING ? "Restart" : "Start now"}
          </Button>
        )}
        <Button look="outline" aria-haspopup="dialog" onClick={onEdit}>
          Edit its file
        </Button>
        <Button look="outline" onClick={() => setRemoving(true)}>
          Remove
        </Button>
      </div>
      {removing && (
        <Confirmation
          title={`Remove ${name}?`}
          actions={[false, true].map((yes) => (
            <Button
              key={`${yes}`}
              look="outline"
              onClick={({ currentTarget }) => {
                // The button is about to go.
                currentTarget.closest<HTMLElement>("section[tabindex]")?.focus();
                setRemoving(false);
                if (yes) change(() => mcpClient.removeMcpServer({ project, name, source }));
              }}
            >
              {yes ? "Remove it" : "Keep it"}
            </Button>
          ))}
        >
          <p>Its entry goes from the file, with its grants and its sign-in. Switching it off keeps them.</p>
        </Confirmation>
      )}
    </div>
  );
}

/** A failure's first line is the host's, and any more are what the server printed. */
function Failure({ error: { message, fix } }: { error: Problem }) {
  const [title = "", ...printed] = message.split("\n");
  return (
    <>
      <Notice tone="bad" title={title}>
        {printed.length === 0 && fix}
      </Notice>
      {printed.length > 0 && (
        <>
          <div className="panel">
            <Output text={printed.join("\n")} />
          </div>
          <p className="wrap-anywhere text-muted text-xs">{fix}</p>
        </>
      )}
    </>
  );
}

function Fact({ name, text, children }: { name: string; text?: string; children?: ReactNode }) {
  return (
    <>
      <dt className="text-muted text-xs">{name}</dt>
      <dd className="wrap-anywhere space-y-1.5">
        {text && (
          <code className="text-xs">
            <Exact text={text} />
          </code>
        )}
        {children}
      </dd>
    </>
  );
}

/** So many of a server's tools show until the user asks for all. */
const preview = 8;

function Offered({ name, items }: { name: string; items: [name: string, description: string][] }) {
  const [all, setAll] = useState(false);
  if (items.length === 0) return null;
  return (
    <Fact name={name}>
      <ul aria-label={name} className="space-y-1 text-xs">
        {(all ? items : items.slice(0, preview)).map(([own, description]) => (
          <li key={own} title={description} className="line-clamp-2 text-muted">
            <code className="mr-1 text-ink">
              <Exact text={own} />
            </code>{" "}
            <Exact text={description} />
          </li>
        ))}
      </ul>
      {items.length > preview && (
        <Button className="-ml-2.5" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${items.length}`}
        </Button>
      )}
    </Fact>
  );
}
