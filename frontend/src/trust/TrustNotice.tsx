import { Button } from "../design/Button";
import { useTerms } from "../projects/terms";
import { remember, useRemembered } from "../storage/remembered";
import { TrustRequest } from "./TrustRequest";

/** A request that waits for approval. One that was put off stays in the Permissions panel. */
export function TrustNotice() {
  const { project = "", request } = useTerms() ?? {};
  const key = `put-off:${project}`;
  const putOff = useRemembered(key);
  if (!request || request.trusted || request.hash === putOff) return null;
  return (
    <div className="max-h-[35vh] overflow-y-auto">
      <TrustRequest key={project} project={project} request={request}>
        <Button title="It stays under Permissions" onClick={() => remember(key, request.hash)}>
          Not now
        </Button>
      </TrustRequest>
    </div>
  );
}
