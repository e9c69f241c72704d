import type { CallOptions } from "@connectrpc/connect";
import { LogIn } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { Spinner } from "../design/Spinner";
import { platform } from "../host/client";
import { useAction } from "../host/useAction";

type Begun = { id: string; url: string };

type Props = {
  title: string;
  begin: (options: CallOptions) => Promise<Begun>;
  /** Waits for the browser, or with a code stands in for it. */
  wait: (request: { id: string; code?: string }, options?: CallOptions) => Promise<unknown>;
  onDone: () => unknown;
};

/** A sign-in, in the user's browser. It ends when this goes. */
export function SignIn({ title, begin, wait, onDone }: Props) {
  const [begun, setBegun] = useState<Begun>();
  const [code, setCode] = useState("");
  const { act, busy, problem } = useAction();
  const waiting = useRef<AbortController>(null);
  useEffect(() => () => waiting.current?.abort(), []);

  async function signIn() {
    waiting.current = new AbortController();
    const { signal } = waiting.current;
    try {
      const started = await begin({ signal });
      setBegun(started);
      platform.openLink(started.url);
      await wait({ id: started.id }, { signal });
      await onDone();
    } catch (thrown) {
      if (!signal.aborted) throw thrown;
    } finally {
      setBegun(undefined);
      setCode("");
    }
  }

  return (
    <>
      {begun ? (
        <div className="panel space-y-2 p-3">
          <div className="flex items-center gap-2">
            <Spinner />
            <p role="status" className="flex-1">
              Finish signing in, in your browser.
            </p>
            <Button onClick={() => platform.openLink(begun.url)}>Open the page again</Button>
            <Button onClick={() => waiting.current?.abort()}>Cancel</Button>
          </div>
          <form
            className="flex gap-1.5"
            onSubmit={(event) => {
              event.preventDefault();
              act(() => wait({ id: begun.id, code }));
            }}
          >
            <input
              aria-label="Address that the browser ended on"
              placeholder="If it ends on a page that won't load, paste that address"
              autoComplete="off"
              spellCheck={false}
              value={code}
              onChange={(event) => setCode(event.target.value)}
              className="h-7 min-w-0 flex-1 rounded-lg border border-edge bg-raised px-2.5 placeholder:text-muted"
            />
            <Button type="submit" look="outline" disabled={!code.trim()}>
              Finish
            </Button>
          </form>
        </div>
      ) : (
        <Button look="outline" disabled={busy} onClick={() => act(signIn)}>
          <LogIn className="size-3.5" />
          Sign in to {title}
        </Button>
      )}
      {problem && <ProblemNotice problem={problem} />}
    </>
  );
}
