import { GitFork, History, Pencil, ScrollText, Undo2 } from "lucide-react";
import { useState } from "react";
import { putBack } from "../composer/putBack";
import { Button } from "../design/Button";
import { CopyButton } from "../design/CopyButton";
import { Disclosure } from "../design/Disclosure";
import { ProblemNotice } from "../design/Notice";
import type { Message } from "../gen/sdk/pb/message_pb";
import type { Queued, SlashCall } from "../gen/sdk/pb/session_pb";
import { useAction } from "../host/useAction";
import { Pictures } from "../images/Pictures";
import { offerRewind } from "../rewind/offer";
import { useSessions } from "../sessions/store";
import { attempt } from "../shell/receipt";
import { fork, move } from "../tree/travel";
import { imagesOf, textOf, wordsOf } from "./message";
import { latestTranscript, useRunning } from "./store";

const bubble = "wrap-anywhere max-w-[85%] whitespace-pre-wrap rounded-2xl px-4 py-2 text-base empty:hidden";

export function UserMessage({ node, message }: { node: number; message: Message }) {
  const [typed, text] = [message.typed, textOf(message)];
  return (
    <div className="group/message relative my-7 flex flex-col items-end gap-1.5">
      <Pictures images={imagesOf(message)} className="justify-end" />
      <Words text={wordsOf(message)} />
      {typed && (
        <div className="flex max-w-[85%] flex-col items-end *:first:w-auto">
          <Disclosure
            summary={
              <>
                <ScrollText className="size-3.5" />
                Full text
              </>
            }
          >
            <p className="panel wrap-anywhere whitespace-pre-wrap px-3 py-2">{text}</p>
          </Disclosure>
        </div>
      )}
      <Actions node={node} text={wordsOf(message)} />
    </div>
  );
}

/** A long message, such as one with a file in it, shows only its start until asked. */
function Words({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  const start = text.slice(0, 1500).split("\n", 14).join("\n");
  const long = text.length - start.length > 200;
  return (
    <>
      <p className={`${bubble} bg-hover`}>{long && !whole ? `${start}…` : text}</p>
      {long && (
        <Button aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? "Show less" : "Show the whole message"}
        </Button>
      )}
    </>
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
    <div className="message-actions right-0">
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
export function Unsent({ message: { text, images } }: { message: Queued }) {
  const { act, problem } = useAction();
  const restore = () => act(() => putBack(latestTranscript().session, text, images));
  return (
    <div className="my-3 flex flex-col items-end gap-1 text-muted">
      <Pictures images={images} className="justify-end" />
      <p className={`${bubble} border border-edge border-dashed`}>{text}</p>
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
