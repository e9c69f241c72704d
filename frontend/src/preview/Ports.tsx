import { ExternalLink } from "lucide-react";
import { Button } from "../design/Button";
import { client, platform } from "../host/client";
import { usePorts } from "./usePorts";

type Props = { session: string; act: (action: () => Promise<void>) => void };

/** Opens what the session's commands serve in the user's browser. `act` shows a failure. */
export function Ports({ session, act }: Props) {
  const ports = usePorts(session);
  const preview = (port: number) =>
    act(async () => platform.openLink((await client.preview({ session, port })).url));
  return (
    <div className="ml-auto flex min-w-0 overflow-x-auto">
      {ports.map((port) => (
        <Button
          key={port}
          title={`Open the sandbox's port ${port} in your browser`}
          className="shrink-0"
          onClick={() => preview(port)}
        >
          <span className="size-1.5 rounded-full bg-good" />
          Preview :{port}
          <ExternalLink className="size-3" />
        </Button>
      ))}
    </div>
  );
}
