import type { Compaction, ContextUsage } from "../gen/sdk/pb/memory_pb";
import type { Usage } from "../gen/sdk/pb/message_pb";
import { count, dollars } from "../sessions/summary";

export const percent = (tokens: number, { window }: ContextUsage) => (100 * tokens) / Math.max(window, 1);

/** An imported session, or one that has changed its model, is cut to fit only when it is next sent. */
export const fullness = (usage: ContextUsage) =>
  usage.total > usage.window ? "over 100%" : `${Math.ceil(percent(usage.total, usage))}%`;

export const saving = ({ tokensBefore, tokensAfter }: Compaction) =>
  tokensAfter > 0 ? `${count(tokensBefore)} → ${count(tokensAfter)} tokens` : "";

/** What a compaction does, in a sentence for each part. */
export function what({ masked, clips, cut }: Compaction): string {
  return [
    cut && `Earlier messages give way to ${cut.summary ? "a summary and " : ""}a record of the work.`,
    masked.length > 0 && `Results that give way to a stub: ${count(masked.length)}.`,
    clips.length > 0 && `Long messages that keep only their start and end: ${count(clips.length)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function spending(usage: Usage | undefined): string {
  if (!usage?.input) return "nothing";
  const tokens = `${count(usage.input)} tokens in and ${count(usage.output)} out`;
  return usage.cost ? `${tokens}, ${dollars(usage.cost)}` : tokens;
}
