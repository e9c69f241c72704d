export type Span = { text: string; color?: string };
export type Job = { id: number; language: string; code: string };
export type Answer = { id: number; spans: Span[] };

/** Longer code stays plain: it would make more elements than a frame can lay out. */
const limit = 30_000;

const waiting = new Map<number, (spans: Span[]) => void>();
let worker: Worker | undefined;
let lastId = 0;

/** Colours code on another thread, since a grammar can take a second to compile. No spans means plain. */
export function highlight(language: string, code: string): Promise<Span[]> {
  if (code.length > limit) return Promise.resolve([]);
  if (!worker) {
    worker = new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Answer>) => {
      waiting.get(data.id)?.(data.spans);
      waiting.delete(data.id);
    };
  }
  const id = ++lastId;
  worker.postMessage({ id, language, code } satisfies Job);
  return new Promise((resolve) => waiting.set(id, resolve));
}
