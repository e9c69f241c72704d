import { Dialog } from "../design/Dialog";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import { useMcp } from "./client";
import { ServerSignIn } from "./ServerSignIn";
import { canStart, Status } from "./Status";

/** The servers that are reached by a URL, each with its sign-in. */
export default function AuthDialog({ project, onClose }: { project: string; onClose: () => void }) {
  const { answer, problem, lookNow } = useMcp(project);
  const remote = answer?.servers.filter(({ transport, status }) => transport !== "stdio" && canStart(status));
  return (
    <Dialog title="Sign in to an MCP server" className="w-xl" onClose={onClose}>
      {problem ? (
        <ProblemNotice problem={problem} />
      ) : !remote ? (
        <Placeholder loading>Reading the servers</Placeholder>
      ) : remote.length === 0 ? (
        <Placeholder>Only a server with a URL has a sign-in, and none is on here. /mcp adds one.</Placeholder>
      ) : (
        <ul className="panel divide-y divide-line">
          {remote.map((server) => (
            <li key={server.name} className="wrap-anywhere space-y-2 p-3">
              <div>
                <p className="flex justify-between gap-3 font-medium">
                  <span>
                    <Exact text={server.name} />
                  </span>
                  <Status status={server.status} />
                </p>
                <code className="text-muted text-xs">
                  <Exact text={server.target} />
                </code>
              </div>
              <ServerSignIn project={project} server={server} onChange={lookNow} />
            </li>
          ))}
        </ul>
      )}
    </Dialog>
  );
}
