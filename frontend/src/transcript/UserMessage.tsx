import { GitFork, History, Pencil, ScrollText, Undo2 } from "lucide-react";
import { useMemo } from "react";
import { putBack } from "../composer/putBack";
import { Button } from "../design/Button";
import { CopyButton } from "../design/CopyButton";
import { Disclosure } from "../design/Disclosure";
import { ProblemNotice } from "../design/Notice";
import type { Message } from "../gen/sdk/pb/message_pb";
import type { Queued, SlashCall } from "../gen/sdk/pb/session_pb";
import { useAction } from "../host/useAction";
import { offerRewind } from "../rewind/offer";
import { useSessions } from "../sessions/store";
import { attempt } from "../shell/receipt";
import { fork, move } from "../tree/travel";
import { textOf, wordsOf, writtenIn } from "./message";
import { latestTranscript, useRunning } from "./store";
import { bubble, WrittenView } from "./WrittenView";

export function UserMessage({ node, message }: { node: number; message: Message }) {
  const written = useMemo(() => writtenIn(message), [message]);
  return (
    <div className="group/message relative my-7 flex flex-col items-end gap-1.5">
      <WrittenView written={written} look="bg-hover" />
      {message.typed && (
        <div className="flex max-w-[85%] flex-col items-end *:first:w-auto">
          <Disclosure
            summary={
              <>
                <ScrollText className="size-3.5" />
                Full text
              </>
            }
          >
            <p className="panel wrap-anywhere whitespace-pre-wrap px-3 py-2">{textOf(message)}</p>
          </Disclosure>
        </div>
      )}
      <Actions node={node} text={wordsOf(written)} />
    </div>
  );
}

/** A plugin's slash command, as the user typed it. */
export function Command({ node, call }: { node: number; call: SlashCall }) {
  const text = `/${call.name} ${call.arguments}`.trim();
  return (
    <div className="group/message relative my-7 flex flex-col items-end">
      <p className={`${bubble} bg-hover`}>{text}</p>
      <Actions node={node} text={text} />
    </div>
  );
}

function Actions({ node, text }: { node: number; text: string }) {
  const running = useRunning();
  const session = useSessions((state) => state.open);
  return (
    <div className="message-actions right-0 [:has(+[data-switch])>&]:right-28">
      <CopyButton text={text} label="Copy the message" />
      {!running && (
        <Button label="Edit and resend" onClick={() => attempt(() => move({ session, node, edit: true }))}>
          <Pencil className="size-3.5" />
        </Button>
      )}
      <Button label="Fork from here" onClick={() => attempt(() => fork(session, node))}>
        <GitFork className="size-3.5" />
      </Button>
      {!running && (
        <Button
          label="Rewind to before this"
          aria-haspopup="dialog"
          onClick={() => offerRewind(session, node)}
        >
          <History className="size-3.5" />
        </Button>
      )}
    </div>
  );
}

/** A message whose run ended before it was delivered. */
export function Unsent({ message }: { message: Queued }) {
  const { act, problem } = useAction();
  const written = useMemo(() => writtenIn(message), [message]);
  const restore = () => act(() => putBack(latestTranscript().session, written));
  return (
    <div className="my-3 flex flex-col items-end gap-1 text-muted">
      <WrittenView written={written} look="border border-edge border-dashed" />
      <div className="flex items-center gap-1">
        <span>Not sent</span>
        <Button onClick={restore}>
          <Undo2 className="size-3.5" />
          Put back in the composer
        </Button>
      </div>
      {problem && <ProblemNotice problem={problem} />}
    </div>
  );
}
