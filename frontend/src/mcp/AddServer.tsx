import { useState } from "react";
import { FormDialog } from "../design/FormDialog";
import { Segments } from "../design/Segments";
import { type McpServer, McpSource } from "../gen/host/api/apipb/mcp_pb";
import { refusal } from "../host/problem";
import { mcpClient } from "./client";
import { entryOf, formOf } from "./entry";
import { sources } from "./words";

const places = [McpSource.USER, McpSource.SHARED, McpSource.PROJECT].map(
  (source) => [source, sources[source].name] as const,
);

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: this is how an entry names a variable
const extrasOf = {
  command: { label: "Variables", example: "API_KEY=${API_KEY}", about: "It gets no others of yours." },
  url: {
    label: "Headers",
    example: "Authorization: Bearer ${TOKEN}",
    about: "A server with a sign-in needs none.",
  },
  json: undefined,
};
const variableHint = "${NAME} is filled in from your environment, and keeps a key out of the file.";
// biome-ignore-end lint/suspicious/noTemplateCurlyInString: as above

const area = "field block h-auto resize-none py-2 font-mono text-xs/5";

type Props = { project: string; onAdded: (server: McpServer) => void; onClose: () => void };

export function AddServer({ project, onAdded, onClose }: Props) {
  const [name, setName] = useState("");
  const [target, setTarget] = useState("");
  const [extras, setExtras] = useState("");
  const [source, setSource] = useState<McpSource>(McpSource.USER);
  const form = formOf(target);
  const more = extrasOf[form];

  async function add() {
    const { name: given, entry } = entryOf(target, extras);
    const chosen = name.trim() || given;
    if (!chosen) throw refusal("The server needs a name.", "The names of its tools start with it.");
    const { server } = await mcpClient.addMcpServer({
      project,
      source,
      name: chosen,
      json: JSON.stringify(entry),
    });
    if (server) onAdded(server);
  }

  return (
    <FormDialog
      title="Add an MCP server"
      verb="Add"
      className="w-xl"
      disabled={!target.trim()}
      onSubmit={add}
      onClose={onClose}
    >
      <label className="block space-y-1">
        <span className="block font-medium">Name</span>
        <input
          data-autofocus
          spellCheck={false}
          placeholder={form === "json" ? "The one in the JSON, if it has one" : "notes"}
          value={name}
          onChange={(event) => setName(event.target.value)}
          className="field"
        />
      </label>
      <label className="block space-y-1">
        <span className="block font-medium">Command, URL or JSON</span>
        <textarea
          rows={more ? 2 : 7}
          spellCheck={false}
          placeholder="npx -y @modelcontextprotocol/server-filesystem ~/notes"
          value={target}
          onChange={(event) => setTarget(event.target.value)}
          className={area}
        />
      </label>
      {more && (
        <div className="space-y-1">
          <label className="block space-y-1">
            <span className="block font-medium">{more.label}, one on each line</span>
            <textarea
              rows={2}
              spellCheck={false}
              placeholder={more.example}
              value={extras}
              onChange={(event) => setExtras(event.target.value)}
              className={area}
            />
          </label>
          <p className="text-muted text-xs">
            {more.about} {variableHint}
          </p>
        </div>
      )}
      <div className="space-y-1">
        <Segments name="Where to keep it" value={source} choices={places} onChoose={setSource} />
        <p className="text-muted text-xs">{sources[source].about}</p>
      </div>
    </FormDialog>
  );
}
