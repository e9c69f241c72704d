import { FileText, Paperclip, X } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { Button } from "../design/Button";
import type { Image } from "../gen/sdk/pb/message_pb";
import { addressOf } from "../images/address";
import { painted } from "../shell/painted";
import { type Attached, detach, isImage, isText, loadAttached, useAttached } from "./attached";
import { attachFiles } from "./files";
import { focusMessageField } from "./MessageField";
import { nameOf } from "./quoted";
import { useGiven } from "./useGiven";

type Props = { session: string; act: (action: () => Promise<unknown>) => void };

/** The draft's images and files. */
export function Attachments({ session, act }: Props) {
  const all = useAttached(session);
  useGiven(session, act);
  useEffect(() => void painted.then(() => loadAttached(session)), [session]);
  const chip = (one: Attached, name: string, content: ReactNode) => (
    <li key={all.indexOf(one)} className="panel flex h-14 items-center gap-0.5 pr-0.5">
      {content}
      <Button
        label={`Remove ${name}`}
        onClick={() => {
          detach(session, [one]);
          focusMessageField();
        }}
      >
        <X className="size-3.5" />
      </Button>
    </li>
  );

  if (all.length === 0) return null;
  return (
    <ul aria-label="Attachments" className="flex max-h-36 flex-wrap gap-2 overflow-y-auto px-3 pt-3">
      {all
        .filter(isImage)
        .map((image, i) => chip(image, `image ${i + 1}`, <Thumbnail image={image} number={i + 1} />))}
      {all.filter(isText).map((file) =>
        chip(
          file,
          nameOf(file),
          <>
            <FileText className="mr-1.5 ml-3 text-muted" />
            <span className="max-w-48 truncate">{nameOf(file)}</span>
          </>,
        ),
      )}
    </ul>
  );
}

function Thumbnail({ image, number }: { image: Image; number: number }) {
  const address = useMemo(() => addressOf(image), [image]);
  return <img src={address} alt={`Attachment ${number}`} className="h-full w-20 object-cover text-xs" />;
}

export function AttachButton({ session, act }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button label="Attach images or files" onClick={() => input.current?.click()}>
        <Paperclip />
      </Button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          const files = [...(currentTarget.files ?? [])];
          currentTarget.value = "";
          focusMessageField();
          act(() => attachFiles(session, files));
        }}
      />
    </>
  );
}
