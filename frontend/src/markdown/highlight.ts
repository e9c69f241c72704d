export type Span = { text: string; color?: string };

/** Piece number `index` of a block of code. The piece before it must have been coloured whole. */
export type Job = { block: string; index: number; language: string; code: string };
export type Request = Job | { forget: string };

/** A longer piece stays plain: it would make more elements than a frame can lay out. */
const limit = 30_000;

// The worker answers in order.
const waiting: ((spans: Span[]) => void)[] = [];
let worker: Worker | undefined;

/** Colours code on another thread, since a grammar can take a second to compile. No spans means plain. */
export function highlight(job: Job): Promise<Span[]> {
  if (job.code.length > limit) return Promise.resolve([]);
  if (!worker) {
    worker = new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Span[]>) => waiting.shift()?.(data);
  }
  worker.postMessage(job);
  return new Promise((resolve) => waiting.push(resolve));
}

/** Frees what the worker keeps to go on with a block. */
export const forget = (block: string) => worker?.postMessage({ forget: block } satisfies Request);

/** Colours code that won't grow. */
export function highlightWhole(language: string, code: string): Promise<Span[]> {
  const spans = highlight({ block: "", index: 0, language, code });
  forget("");
  return spans;
}
