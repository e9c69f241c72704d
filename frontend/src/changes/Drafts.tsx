import { ChevronRight, MessageSquareText } from "lucide-react";
import { useRef, useState } from "react";
import { useSend } from "../composer/useSend";
import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { useAction } from "../host/useAction";
import { revisit } from "../sessions/store";
import { CommentBox } from "./CommentBox";
import { dropComments, useComments } from "./comments";
import { reviewMessage } from "./review";
import { counted } from "./words";

/** All of the session's comments, those whose lines have since changed too, and the way to send them. */
export function Drafts({ session }: { session: string }) {
  const comments = useComments(session);
  const [open, setOpen] = useState(false);
  const toggle = useRef<HTMLButtonElement>(null);
  const { act, busy, problem } = useAction();
  const send = useSend();
  if (comments.length === 0) return null;
  const written = comments.filter(({ text }) => text.trim());

  async function sendAll() {
    // As literal text, so that an @ in the quoted code mentions no file.
    await send({ text: "", literal: reviewMessage(written) });
    dropComments(session, comments);
    revisit(session);
  }
  return (
    <section aria-label="Comments" className="shrink-0 border-line border-t bg-sunken">
      {open && (
        <div className="max-h-[35dvh] overflow-y-auto">
          {comments.map((comment) => (
            <CommentBox
              key={comment.id}
              session={session}
              comment={comment}
              named
              onLeave={() => toggle.current?.focus()}
            />
          ))}
        </div>
      )}
      {problem && (
        <div className="px-2 pt-2">
          <ProblemNotice problem={problem} />
        </div>
      )}
      <div className="flex h-11 items-center justify-between gap-2 px-2">
        <Button ref={toggle} aria-expanded={open} onClick={() => setOpen(!open)}>
          <MessageSquareText />
          {counted(written.length, "comment")}
          <ChevronRight className={`size-3.5 ${open ? "-rotate-90" : ""}`} />
        </Button>
        <Button
          look="primary"
          disabled={written.length === 0}
          aria-busy={busy}
          onClick={() => busy || act(sendAll)}
        >
          Send to the agent
        </Button>
      </div>
    </section>
  );
}
