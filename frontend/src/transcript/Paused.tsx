import { CirclePause } from "lucide-react";
import { Button } from "../design/Button";
import { Notice, ProblemNotice } from "../design/Notice";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";
import { useGoOn } from "./goOn";

/** Why a run paused. The session's latest can be continued. */
export function Paused({ reason, latest }: { reason: Problem; latest: boolean }) {
  const { goOn, busy, problem } = useGoOn();
  const resume = (
    <Button look="outline" disabled={busy} onClick={goOn}>
      Continue
    </Button>
  );
  return (
    <div className="space-y-2">
      <Notice tone="plain" icon={CirclePause} title={reason.message} action={latest && resume}>
        {latest && reason.fix}
      </Notice>
      {latest && problem && <ProblemNotice problem={problem} />}
    </div>
  );
}
