import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { type McpServer, McpStatus } from "../gen/host/api/apipb/mcp_pb";
import { useAction } from "../host/useAction";
import { SignIn } from "../models/SignIn";
import { mcpClient } from "./client";

type Props = { project: string; server: McpServer; onChange: () => void };

export function ServerSignIn({ project, server: { name, signedIn, status }, onChange }: Props) {
  const { act, problem } = useAction();
  if (signedIn && status !== McpStatus.NEEDS_SIGN_IN) {
    return (
      <>
        <Button
          look="outline"
          onClick={() => act(() => mcpClient.signOutMcp({ project, name }).finally(onChange))}
        >
          Sign out of {name}
        </Button>
        {problem && <ProblemNotice problem={problem} />}
      </>
    );
  }
  return (
    <SignIn
      title={name}
      begin={(options) => mcpClient.signInMcp({ project, name }, options)}
      wait={(request, options) => mcpClient.awaitMcpSignIn({ project, name, ...request }, options)}
      onDone={onChange}
    />
  );
}
