import { ShieldX } from "lucide-react";
import { Button } from "../design/Button";
import { Exact } from "../design/Exact";
import { Notice } from "../design/Notice";
import type { McpServer } from "../gen/host/api/apipb/mcp_pb";
import { AllowForm } from "../permissions/AllowForm";
import { Grants } from "../permissions/Grants";
import { useAllow } from "../permissions/useAllow";
import { words } from "../permissions/words";
import { granteeOf } from "./client";

type Props = { project: string; server: McpServer; onChange: () => void };

/** What a server's sandbox refused it, each with the grant that opens it. */
export function ServerDenials({ project, server, onChange }: Props) {
  const { allow, followUp } = useAllow(onChange, granteeOf(project, server.name));
  return (
    <>
      {server.denials.map(({ text, permission }) => (
        <Notice
          key={text}
          tone="caution"
          icon={ShieldX}
          title="Refused"
          action={
            permission && (
              <Button
                look="outline"
                aria-label={`Allow ${words(permission)}`}
                onClick={() => allow(permission, "")}
              >
                Allow
              </Button>
            )
          }
        >
          <Exact text={text} />
          {permission && (
            <code className="block text-ink text-xs">
              <Exact text={words(permission)} />
            </code>
          )}
        </Notice>
      ))}
      {followUp}
    </>
  );
}

export function ServerGrants({ project, server, onChange }: Props) {
  const to = granteeOf(project, server.name);
  return (
    <>
      {server.grants.length > 0 && (
        <Grants project={project} to={to} grants={server.grants} onChange={onChange} />
      )}
      <AllowForm session="" to={to} onChange={onChange} />
    </>
  );
}
