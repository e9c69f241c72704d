import { Pin } from "lucide-react";
import { useRef, useState } from "react";
import { useSend } from "../composer/useSend";
import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import type { GetContextResponse } from "../gen/host/api/apipb/context_pb";
import type { ContextUsage } from "../gen/sdk/pb/memory_pb";
import { useAction } from "../host/useAction";
import { revisit } from "../sessions/store";
import { count } from "../sessions/summary";
import { useRunning } from "../transcript/store";
import { fullness, percent } from "./words";

const looks: Record<string, [name: string, colour: string]> = {
  instructions: ["Instructions", "bg-muted"],
  tools: ["Tools", "bg-muted/50"],
  summary: ["Summary", "bg-accent"],
  ledger: ["Record of work", "bg-accent/50"],
  user: ["Your messages", "bg-blue"],
  images: ["Images", "bg-blue/50"],
  replies: ["Replies", "bg-violet"],
  thinking: ["Thinking", "bg-violet/50"],
  calls: ["Calls", "bg-good"],
  results: ["Results", "bg-good/50"],
};

type Props = { context: GetContextResponse; usage: ContextUsage; onCompact: () => void };

export function UsageView({ context: { model, strategy, pins }, usage, onCompact }: Props) {
  const send = useSend();
  const running = useRunning();
  const { act, busy, problem } = useAction();
  const [focus, setFocus] = useState("");
  const rules = useRef<HTMLElement>(null);
  const shares = usage.shares.map(({ kind, tokens }) => {
    const [name, colour] = looks[kind] ?? [kind, "bg-edge"];
    return { name, colour, tokens, share: percent(tokens, usage) };
  });

  function unpin(node: number) {
    rules.current?.focus();
    act(() => send({ text: `/unpin ${node}` }));
  }

  return (
    <>
      <section className="space-y-2">
        <p className="flex items-baseline justify-between gap-3">
          <span className="shrink-0 font-medium text-base">
            {count(usage.total)} of {count(usage.window)} tokens ({fullness(usage)})
          </span>
          <span className="truncate text-muted">{model}</span>
        </p>
        <div aria-hidden className="relative flex h-2.5 overflow-hidden rounded-full bg-hover">
          {shares.map(({ name, colour, share }) => (
            <div key={name} className={colour} style={{ width: `${share}%` }} />
          ))}
          <div
            className="absolute h-full w-0.5 bg-ink"
            style={{ left: `${percent(usage.threshold, usage)}%` }}
          />
        </div>
        <p className="text-muted text-xs">
          The {strategy} strategy makes room past {count(usage.threshold)} tokens. Sizes are estimates.
        </p>
        <ul aria-label="Tokens by kind" className="grid grid-cols-2 gap-x-8 gap-y-1 pt-1 tabular-nums">
          {shares.map(({ name, colour, tokens, share }) => (
            <li key={name} className="flex items-center gap-2">
              <span className={`size-2.5 rounded-sm ${colour}`} />
              <span className="flex-1">{name}</span> {count(tokens)}{" "}
              <span className="w-12 text-right text-muted">{share.toFixed(1)}%</span>
            </li>
          ))}
        </ul>
      </section>
      {problem && <ProblemNotice problem={problem} />}
      <section ref={rules} tabIndex={-1} aria-label="Pinned rules" className="space-y-1.5 outline-none">
        <h3 className="font-medium">Pinned rules</h3>
        {pins.length === 0 ? (
          <p className="text-muted">
            None. Send <code className="text-xs">/pin</code> and a rule, and every later request has it in
            full.
          </p>
        ) : (
          <ul className="panel divide-y divide-line">
            {pins.map(({ node, text }) => (
              <li key={node} className="flex items-start gap-2 py-1 pr-1 pl-3">
                <Pin className="mt-1.75 size-3.5 text-accent" />
                <span className="wrap-anywhere flex-1 whitespace-pre-wrap py-1">{text}</span>
                <Button className="shrink-0" onClick={() => unpin(node)}>
                  Unpin
                </Button>
              </li>
            ))}
          </ul>
        )}
      </section>
      <form
        className="space-y-1.5"
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy)
            act(() =>
              send({ text: `/compact ${focus}`.trim() }).then((session) => {
                onCompact();
                revisit(session);
              }),
            );
        }}
      >
        <h3 className="font-medium">Make room</h3>
        <div className="flex items-center gap-2">
          <input
            aria-label="Focus"
            placeholder="What a summary should dwell on (optional)"
            value={focus}
            onChange={(event) => setFocus(event.target.value)}
            className="field h-7"
          />
          <Button type="submit" look="outline" className="shrink-0">
            {running ? "Compact after this step" : "Compact now"}
          </Button>
        </div>
      </form>
    </>
  );
}
