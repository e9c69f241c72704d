import type { Image } from "../gen/sdk/pb/message_pb";
import type { Delivery } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import { useModelChoice } from "../models/choice";
import { useModeChoice } from "../modes/choice";
import { useProject } from "../projects/project";
import { useSessions } from "../sessions/store";
import { useThinkingChoice } from "../thinking/choice";
import { useWorktreeChoice } from "../worktrees/choice";

/** Sends to the session on screen with what the pickers show, and gives that session's id. */
export function useSend() {
  const session = useSessions((state) => state.open);
  const project = useProject();
  const model = useModelChoice();
  const mode = useModeChoice();
  const thinking = useThinkingChoice();
  const worktree = useWorktreeChoice();
  return async (message: { text: string; literal?: string; images?: Image[]; delivery?: Delivery }) => {
    const sent = await client.send({
      ...message,
      session,
      project: session ? "" : project,
      worktree: !session && worktree.wanted,
      model: model.ref,
      mode: mode.mode,
      thinking: thinking.level,
      attended: true,
    });
    // New sessions keep starting with the last pick.
    if (session) model.settle();
    mode.settle();
    thinking.settle();
    return sent.session;
  };
}
