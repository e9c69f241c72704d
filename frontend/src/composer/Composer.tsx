import { ArrowUp, Square } from "lucide-react";
import { Meter } from "../context/Meter";
import { Button } from "../design/Button";
import { Delivery } from "../gen/sdk/pb/session_pb";
import { client } from "../host/client";
import { refusal } from "../host/problem";
import { useAction } from "../host/useAction";
import { useModelChoice } from "../models/choice";
import { KeyNotice } from "../models/KeyNotice";
import { ModelPicker } from "../models/ModelPicker";
import { ModePicker } from "../modes/ModePicker";
import { useActions } from "../palette/useActions";
import { PermissionsButton } from "../permissions/PermissionsButton";
import { UnconfinedBadge } from "../permissions/UnconfinedBadge";
import { Ports } from "../preview/Ports";
import { ProjectPicker } from "../projects/ProjectPicker";
import { useProject } from "../projects/project";
import { openSession, useOnVisit, useSessions } from "../sessions/store";
import { ThinkingPicker } from "../thinking/ThinkingPicker";
import { useOnRunChange, useRunning } from "../transcript/store";
import { cancelEdit } from "../tree/travel";
import { WorktreePicker } from "../worktrees/WorktreePicker";
import { AttachButton, Attachments } from "./Attachments";
import { isImage, isText, settleAttached, useAttached } from "./attached";
import { commandKind } from "./command";
import { setDraft, settleDraft, useDraft } from "./drafts";
import { EditNotice } from "./EditNotice";
import { useEdit } from "./editing";
import { Hint } from "./Hint";
import { focusMessageField, MessageField } from "./MessageField";
import { namedAction } from "./named";
import { Pending } from "./Pending";
import { quoted } from "./quoted";
import { useSend } from "./useSend";

export function Composer() {
  const session = useSessions((state) => state.open);
  const running = useRunning();
  const project = useProject();
  const model = useModelChoice();
  const deliver = useSend();
  const text = useDraft(session);
  const attached = useAttached(session);
  const images = attached.filter(isImage);
  const edit = useEdit(session);
  const sending = useAction();
  const other = useAction();
  const problem = sending.problem ?? other.problem;
  const written = text.trim() !== "" || attached.length > 0;
  const { actions } = useActions(text.startsWith("/"));
  const named = namedAction(actions, text);
  // A command or a pin needs no model.
  const canStart =
    project !== "" && (!model.lacking || commandKind(text) !== undefined || text.startsWith("/pin "));
  const ready = written && !sending.busy && (session !== "" || canStart || named !== undefined);

  // A failure belongs to the session where it happened, and to the state that its run was in.
  function dismiss() {
    sending.dismiss();
    other.dismiss();
  }
  useOnVisit(dismiss);
  useOnRunChange(dismiss);

  function send(delivery: Delivery) {
    if (!written || sending.busy) return;
    if (!ready) {
      const [lack, fix] = project
        ? ["a model", "Give Skep a key, or start a local server."]
        : ["a folder to work in", "Choose one below."];
      other.act(() => Promise.reject(refusal(`Skep needs ${lack} first.`, fix)));
      return;
    }
    focusMessageField();
    other.dismiss();
    if (named) {
      other.act(async () => {
        const done = named();
        setDraft(session, "");
        await done;
      });
      return;
    }
    sending.act(async () => {
      const to = await deliver({ text, literal: quoted(attached.filter(isText)), images, delivery });
      settleDraft(session, to, text);
      settleAttached(session, to, attached);
      if (useSessions.getState().open === session) openSession(to);
    });
  }

  function interrupt() {
    focusMessageField();
    other.act(() => client.send({ session, interrupt: true }));
  }

  function stop() {
    focusMessageField();
    other.act(() => client.stop({ session }));
  }

  return (
    <>
      {problem && <KeyNotice problem={problem} model={model.ref} />}
      {edit && <EditNotice session={session} edit={edit} sending={sending.busy} />}
      {running && <Pending session={session} act={other.act} onInterrupt={interrupt} />}
      <div className="relative rounded-2xl border border-line bg-raised shadow-raised has-[textarea:focus]:border-edge">
        <Attachments session={session} act={other.act} />
        <MessageField
          text={text}
          actions={actions}
          placeholder={
            running
              ? "Enter steers the next step. Alt+Enter queues a follow-up."
              : "Ask for a change, or type / for actions"
          }
          onChange={(next) => setDraft(session, next)}
          onSend={send}
          onEscape={running ? stop : () => sending.busy || other.act(() => cancelEdit(session))}
        />
        <Hint text={text} hasImages={images.length > 0} />
        <div className="flex items-center gap-1 p-2">
          {!session && <ProjectPicker act={other.act} />}
          <ModelPicker />
          <ThinkingPicker />
          <ModePicker />
          <div className="ml-auto flex shrink-0 items-center gap-1.5">
            <AttachButton session={session} act={other.act} />
            {running && written && (
              <>
                <Button
                  title="Send when the run has finished (Alt+Enter)"
                  onClick={() => send(Delivery.FOLLOW_UP)}
                >
                  Queue
                </Button>
                <Button
                  look="outline"
                  title="Send before the next step (Enter)"
                  onClick={() => send(Delivery.STEER)}
                >
                  Steer
                </Button>
              </>
            )}
            {running ? (
              <Button key="stop" look="primary" label="Stop" title="Stop (Esc)" onClick={stop}>
                <Square className="size-3 fill-current" />
              </Button>
            ) : (
              <Button
                key="send"
                look="primary"
                label="Send"
                disabled={!ready}
                onClick={() => send(Delivery.STEER)}
              >
                <ArrowUp />
              </Button>
            )}
          </div>
        </div>
      </div>
      <div className="-mt-1 flex h-7 items-center gap-1.5 px-2">
        <PermissionsButton />
        <UnconfinedBadge />
        {!session && <WorktreePicker making={sending.busy} />}
        <Ports key={session} session={session} act={other.act} />
        {session && <Meter key={`meter ${session}`} session={session} />}
      </div>
    </>
  );
}
