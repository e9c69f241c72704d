import { Check, ShieldX } from "lucide-react";
import { useState } from "react";
import { focusMessageField } from "../composer/MessageField";
import { Button } from "../design/Button";
import { Exact } from "../design/Exact";
import type { Denial } from "../gen/sdk/pb/permission_pb";
import { useTranscript } from "../transcript/store";
import { AllowCommand } from "./AllowCommand";
import { useAllow } from "./useAllow";
import { scopeName } from "./words";

/** What the sandbox refused a call, and the way to open it. */
export function DenialView({ denial: { text, permission } }: { denial: Denial }) {
  const session = useTranscript((transcript) => transcript.session);
  const [allowedFor, setAllowedFor] = useState("");
  const { allow, followUp } = useAllow((scope) => {
    setAllowedFor(scopeName(scope));
    focusMessageField();
  });
  return (
    <fieldset
      aria-label="Refused"
      className="mb-2 min-w-0 space-y-2 rounded-lg border border-line p-3 *:last:mb-0"
    >
      <p className="wrap-anywhere flex gap-2">
        <ShieldX className="mt-0.5 text-accent" />
        <span>
          <span className="font-medium">Refused.</span> <Exact text={text} />
        </span>
      </p>
      {permission && <AllowCommand permission={permission} />}
      {permission && (
        <div aria-live="polite" className="flex min-h-7 flex-wrap items-center gap-1.5">
          {allowedFor ? (
            <>
              <Check className="text-good" />
              Allowed for {allowedFor}. Ask Skep to try again.
            </>
          ) : (
            [session, ""].map((scope) => (
              <Button key={scope} look="outline" onClick={() => allow(permission, scope)}>
                Allow for {scopeName(scope)}
              </Button>
            ))
          )}
        </div>
      )}
      {followUp}
    </fieldset>
  );
}
