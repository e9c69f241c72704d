import { Pencil } from "lucide-react";
import { useEffect } from "react";
import { counted } from "../changes/words";
import { Button } from "../design/Button";
import { Notice } from "../design/Notice";
import { offerRewind } from "../rewind/offer";
import { attempt } from "../shell/receipt";
import { useTranscript } from "../transcript/store";
import { headOf } from "../transcript/transcript";
import { cancelEdit } from "../tree/travel";
import { type Edit, endEdit } from "./editing";

type Props = { session: string; edit: Edit & { aside: string }; sending: boolean };

/** Says that the composer holds an earlier message, until that is sent or the head goes elsewhere. */
export function EditNotice({ session, edit: { node, left, head, changed, aside }, sending }: Props) {
  const over = useTranscript((now) => now.session === session && ![head, left].includes(headOf(now)));
  useEffect(() => {
    if (over && !sending) endEdit(session);
  }, [over, sending, session]);
  if (over) return null;
  const rewind = () => cancelEdit(session).then(() => offerRewind(session, node));
  const actions = (
    <div className="flex gap-1">
      {changed > 0 && (
        <Button aria-haspopup="dialog" onClick={() => attempt(rewind)}>
          Rewind instead…
        </Button>
      )}
      <Button look="outline" title="Go back (Esc)" onClick={() => attempt(() => cancelEdit(session))}>
        Go back
      </Button>
    </div>
  );
  return (
    <Notice tone="plain" icon={Pencil} title="Editing an earlier message" action={actions}>
      What followed it is kept as a branch.{" "}
      {changed > 0
        ? `Its changes to ${counted(changed, "file")} are not undone.`
        : "Editing undoes no change to files."}
      {aside && " Your draft comes back afterwards."}
    </Notice>
  );
}
