import { Clock, CornerDownRight, Undo2 } from "lucide-react";
import { useMemo } from "react";
import { counted } from "../changes/words";
import { Button } from "../design/Button";
import { Delivery, type Queued } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import { wordsOf, writtenIn } from "../transcript/message";
import { waiting } from "../transcript/queue";
import { useTranscript } from "../transcript/store";
import { putBack } from "./putBack";

const follows = ({ delivery }: Queued) => delivery === Delivery.FOLLOW_UP;

type Props = { session: string; act: (action: () => Promise<unknown>) => void; onInterrupt: () => void };

/** Messages that the run has accepted and the model is yet to see. */
export function Pending({ session, act, onInterrupt }: Props) {
  const nodes = useTranscript((transcript) => transcript.nodes);
  const queue = useMemo(
    () => [...waiting(nodes)].map(([id, message]) => [id, message, writtenIn(message)] as const),
    [nodes],
  );
  if (queue.length === 0) return null;
  // An interruption delivers all that steer, or else the first follow-up.
  const [next] = queue.find(([, message]) => !follows(message)) ?? queue[0] ?? [];
  return (
    <ul aria-label="Pending messages" className="panel divide-y divide-line">
      {queue.map(([id, message, written]) => {
        const text = wordsOf(written).slice(0, 1000);
        const attached = [
          written.images.length > 0 && counted(written.images.length, "image"),
          written.text && written.files.length > 0 && counted(written.files.length, "file"),
        ];
        const takeBack = () => client.withdraw({ session, node: id }).then(() => putBack(session, written));
        const Icon = follows(message) ? Clock : CornerDownRight;
        return (
          <li key={id} className="flex h-9 items-center gap-2 pr-1 pl-3">
            <Icon className="size-3.5 text-muted" />
            <span title={text} className="truncate empty:hidden">
              {text}
            </span>
            <span className="shrink-0 text-muted empty:hidden">{attached.filter(Boolean).join(", ")}</span>
            <span className="ml-auto shrink-0 text-muted text-xs">
              {follows(message) ? "When the run finishes" : "Before the next step"}
            </span>
            {id === next && (
              <Button
                look="outline"
                title="End the step under way, so that the model sees this at once"
                className="shrink-0"
                onClick={onInterrupt}
              >
                Interrupt now
              </Button>
            )}
            <Button label="Take back into the draft" onClick={({ detail }) => detail > 1 || act(takeBack)}>
              <Undo2 className="size-3.5" />
            </Button>
          </li>
        );
      })}
    </ul>
  );
}
