import { Hand } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "../design/Button";
import { useTranscript } from "../transcript/store";
import { elementId } from "./QuestionView";

/**
 * Draws attention to the oldest open question: aloud, and with a button while it is out of sight.
 * `reach` is the way to it, if its row isn't drawn.
 */
export function Waiting({ reach }: { reach?: () => void }) {
  const question = useTranscript(({ questions }) => questions[0]);
  return (
    <>
      <div aria-live="assertive" className="sr-only">
        {question && (
          <p key={question.id}>
            {question.plugin ? `The ${question.plugin} plugin` : "Skep"} has a question in the transcript.{" "}
            {question.text}
          </p>
        )}
      </div>
      {question &&
        (reach ? <Show onClick={reach} /> : <Pointer key={question.id} id={elementId(question)} />)}
    </>
  );
}

function Pointer({ id }: { id: string }) {
  const [seen, setSeen] = useState(true);
  useEffect(() => {
    // Its buttons are what must be in sight.
    const buttons = document.getElementById(id)?.lastElementChild;
    if (!buttons) return;
    const sight = new IntersectionObserver((entries) => setSeen(Boolean(entries.at(-1)?.isIntersecting)), {
      threshold: 0.5,
    });
    sight.observe(buttons);
    return () => sight.disconnect();
  }, [id]);

  function show() {
    const view = document.getElementById(id);
    view?.scrollIntoView({ block: "end" });
    view?.focus({ preventScroll: true });
  }

  return !seen && <Show onClick={show} />;
}

function Show({ onClick }: { onClick: () => void }) {
  return (
    <Button look="primary" className="shadow-floating" onClick={onClick}>
      <Hand className="size-3.5" />
      Show the question
    </Button>
  );
}
