import { changedSince } from "../changes/turn";
import { beginEdit, editOf, endEdit, takeEdit } from "../composer/editing";
import { putBack } from "../composer/putBack";
import type { Message } from "../gen/sdk/pb/message_pb";
import { client } from "../host/client";
import { openSession, revisit } from "../sessions/store";
import { present } from "../shell/modal";
import { report } from "../shell/receipt";
import { writtenIn } from "../transcript/message";
import { latestTranscript } from "../transcript/store";
import { headOf } from "../transcript/transcript";
import { dropPicks } from "../transcript/useRunChoice";
import { LeaveDialog } from "./LeaveDialog";

export type Destination = { session: string; node: number; edit?: boolean };

/** Readies a message to be sent again, with its attachments. The host keeps the model and the mode. */
export function redraft(session: string, message: Message) {
  dropPicks(session);
  return putBack(session, writtenIn(message));
}

/** Makes a node the head, or with `edit` goes to just before it. A focus, even an empty one, asks for a summary. */
export async function move({ session, node, edit }: Destination, focus?: string, signal?: AbortSignal) {
  const [before, earlier] = [latestTranscript(), editOf(session)];
  const { draft, head } = await client.move(
    { session, node, edit, summarise: focus !== undefined, focus },
    { signal },
  );
  revisit(session);
  dropPicks(session);
  if (!draft) return endEdit(session);
  const left = headOf(before);
  const changed = Math.max(changedSince(before.nodes, node), earlier?.changed ?? 0);
  await beginEdit(session, { node, back: earlier?.back ?? left, left, head, changed }, writtenIn(draft));
}

/** Returns to where the user was before they began to edit. What they had changed can be had back. */
export async function cancelEdit(session: string) {
  const edit = editOf(session);
  if (!edit) return;
  const restore = takeEdit(session);
  try {
    await (edit.back ? move({ session, node: edit.back }) : endEdit(session));
  } catch (thrown) {
    restore?.();
    throw thrown;
  }
  if (!restore) return;
  const resume = async () => {
    await move({ session, node: edit.node, edit: true });
    takeEdit(session);
    restore();
  };
  report({ title: "Your edit was not sent.", undo: { text: "Resume it", run: resume } });
}

/** Moves, but first offers a summary if that would leave messages behind. */
export async function leaveFor(to: Destination) {
  const { leavesMessages } = await client.getTree({ session: to.session, target: to.node, limit: 1 });
  if (!leavesMessages) return move(to);
  present((close) => <LeaveDialog onLeave={(focus, signal) => move(to, focus, signal)} onClose={close} />);
}

/** Opens a copy of the path up to a message of the user's, or with no `turn` of the whole path. */
export async function fork(session: string, turn = 0) {
  const { session: copy, draft } = await client.fork({ session, turn });
  if (!copy) return;
  openSession(copy.id);
  if (draft) await redraft(copy.id, draft);
  report({
    title: draft ? "Forked into a new session." : "Cloned into a new session.",
    detail: "The original is as it was. Both work on the same files.",
  });
}
