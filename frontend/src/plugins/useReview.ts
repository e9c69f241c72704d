import { useEffect, useState } from "react";
import { useAnswer } from "../host/useAnswer";
import { plugins } from "./client";
import type { Source } from "./SourceForm";

/** Fetches a plugin for review. An update that wants no more is installed at once, and only `onSettled` hears of it. */
export function useReview(folder: string, onSettled: (outcome: string) => void) {
  const [asked, setAsked] = useState<{ source: Source; key: string }>();
  const { answer, problem, loading } = useAnswer(asked?.key ?? false, async (signal) => {
    const found = await plugins.reviewPlugin({ ...asked?.source, folder }, { signal });
    if (!found.settled) return found;
    const { plugin } = await plugins.installPlugin({ review: found.review });
    onSettled(
      plugin?.hash === found.installed?.hash
        ? `${plugin?.name} is up to date.`
        : `Updated ${plugin?.name}. It wants no more than you approved.`,
    );
    return undefined;
  });
  const over = asked && !loading;
  const review = over ? answer : undefined;
  const id = review?.review;
  useEffect(() => {
    // The host deletes what is left when it closes.
    if (id) return () => void plugins.discardReview({ review: id }).catch(() => {});
  }, [id]);
  return {
    review,
    fetching: loading,
    problem: over ? problem : undefined,
    start: (source: Source) => setAsked({ source, key: `${performance.now()}` }),
    end: () => setAsked(undefined),
  };
}
