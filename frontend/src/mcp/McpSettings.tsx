import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "../design/Button";
import { Checkbox } from "../design/Checkbox";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { type McpFile, McpStatus } from "../gen/host/api/apipb/mcp_pb";
import { useShownFolder } from "../projects/project";
import { refreshTerms, useTerms } from "../projects/terms";
import { Row, Rows } from "../settings/Rows";
import type { Page } from "../settings/useSettings";
import { TrustRequest } from "../trust/TrustRequest";
import { AddServer } from "./AddServer";
import { mcpClient, useMcp } from "./client";
import { Offers } from "./Offers";
import { ServerRow } from "./ServerRow";
import { SourceEditor } from "./SourceEditor";
import { canStart } from "./Status";
import { sources } from "./words";

export function McpSettings(page: Page) {
  if (!page.project) return <Placeholder>Choose a folder to see its MCP servers.</Placeholder>;
  return <Servers {...page} />;
}

function Servers({ project: root, version, change: write }: Page) {
  // A session in a worktree has processes of its own.
  const project = useShownFolder();
  const { answer, problem, lookNow } = useMcp(project);
  const request = useTerms()?.request;
  const [opened, setOpened] = useState("");
  const [adding, setAdding] = useState(false);
  const [editing, edit] = useState<McpFile>();
  // A change to a project's file changes what it asks the user to approve.
  const change = (action: () => Promise<unknown>) =>
    write(() => action().finally(() => refreshTerms(root).then(lookNow)));

  if (problem) return <ProblemNotice problem={problem} />;
  if (!answer) return <Placeholder loading>Reading the servers</Placeholder>;
  const { enabled, servers, files } = answer;
  const waiting = servers.some(({ status }) => status === McpStatus.UNTRUSTED);
  return (
    <>
      <div className="flex items-center justify-between gap-3">
        <Checkbox
          checked={enabled}
          onChange={(on) => change(() => mcpClient.switchMcp({ project, enabled: on }))}
        >
          Use MCP in this project
        </Checkbox>
        <Button look="outline" aria-haspopup="dialog" onClick={() => setAdding(true)}>
          <Plus className="size-3.5" />
          Add a server
        </Button>
      </div>
      {files.map(({ path, error }) => error && <ProblemNotice key={path} problem={error} />)}
      {waiting && request && <TrustRequest project={root} request={request} />}
      <Rows
        title="Servers"
        note="Each starts on first use, and one with a command has a sandbox of its own. A switch holds in this project alone."
      >
        {servers.length === 0 && (
          <Row
            name="None yet."
            about="A server gives the model more tools. Add one by its command or its URL."
          />
        )}
        {servers.map((server) => {
          const key = `${server.source} ${server.name}`;
          return (
            <ServerRow
              key={key}
              {...{ project, server, change }}
              open={key === opened}
              onToggle={() => setOpened(key === opened ? "" : key)}
              onEdit={() => edit(files.find(({ source }) => source === server.source))}
            />
          );
        })}
      </Rows>
      <Offers project={project} version={`${version}`} change={change} />
      <Rows title="Files" note="Of two entries with one name, the one in the later file holds.">
        {files.map((file) => (
          <Row key={file.path} name={file.path} about={sources[file.source].about}>
            <Button
              look="outline"
              aria-haspopup="dialog"
              aria-label={`Edit ${file.path}`}
              onClick={() => edit(file)}
            >
              Edit
            </Button>
          </Row>
        ))}
      </Rows>
      {adding && (
        <AddServer
          project={project}
          onAdded={({ name, source, status }) => {
            setOpened(`${source} ${name}`);
            lookNow();
            change(async () => canStart(status) && mcpClient.checkMcpServer({ project, name }));
          }}
          onClose={() => setAdding(false)}
        />
      )}
      {editing && (
        <SourceEditor
          project={project}
          file={editing}
          onSaved={() => change(async () => {})}
          onClose={() => edit(undefined)}
        />
      )}
    </>
  );
}
