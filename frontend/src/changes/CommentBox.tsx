import { Trash2 } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { isComposing } from "../composer/keys";
import { Button } from "../design/Button";
import { dropComments, saveComment } from "./comments";
import { type Comment, placeOf } from "./review";

type Props = {
  session: string;
  comment: Comment;
  /** It names its file, being away from it. */
  named?: boolean;
  /** It takes the focus whenever this changes to something. */
  wanted?: object;
  onLeave: () => void;
};

/** A draft, saved as it is typed. */
export function CommentBox({ session, comment, named, wanted, onLeave }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (wanted) field.current?.focus();
  }, [wanted]);
  function drop() {
    onLeave();
    dropComments(session, [comment]);
  }
  function press(event: KeyboardEvent) {
    const done = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (!done || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    event.stopPropagation();
    if (comment.text.trim()) onLeave();
    else drop();
  }
  const place = named ? `${comment.path}, ${placeOf(comment)}` : `Comment on ${placeOf(comment)}`;
  return (
    <div className="m-2 rounded-lg border border-edge bg-raised font-sans text-sm shadow-raised has-[textarea:focus]:border-accent">
      <div className="flex items-center justify-between gap-2 pr-0.5 pl-3 text-muted text-xs">
        <span className="truncate">{place}</span>
        <Button label="Delete this comment" onClick={drop}>
          <Trash2 className="size-3.5" />
        </Button>
      </div>
      <textarea
        ref={field}
        aria-label={place}
        placeholder="What should change?"
        rows={Math.min(8, Math.max(2, comment.text.split("\n").length))}
        value={comment.text}
        onChange={(event) => saveComment(session, { ...comment, text: event.target.value })}
        onKeyDown={press}
        className="block w-full resize-none px-3 pb-2 outline-none placeholder:text-muted"
      />
    </div>
  );
}
