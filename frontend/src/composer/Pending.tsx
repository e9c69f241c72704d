import { Clock, CornerDownRight } from "lucide-react";
import { Delivery } from "../gen/sdk/pb/session_pb";
import { waiting } from "../transcript/queue";
import { useTranscript } from "../transcript/store";

/** Messages that the run has accepted and the model is yet to see. */
export function Pending() {
  const queue = waiting(useTranscript((transcript) => transcript.nodes));
  if (queue.size === 0) return null;
  return (
    <ul aria-label="Pending messages" className="panel divide-y divide-line">
      {[...queue].map(([id, { text, delivery }]) => {
        const follows = delivery === Delivery.FOLLOW_UP;
        const Icon = follows ? Clock : CornerDownRight;
        return (
          <li key={id} className="flex h-8 items-center gap-2 px-3">
            <Icon className="size-3.5 text-muted" />
            <span title={text} className="flex-1 truncate">
              {text}
            </span>
            <span className="text-muted text-xs">
              {follows ? "When the run finishes" : "Before the next step"}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
