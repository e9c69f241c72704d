import { useCallback, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

const slack = 24;

/** Scrolls to a row, and has its scroller stay there. */
export function seek(row: HTMLElement) {
  row.scrollIntoView({ block: "start" });
  row.dispatchEvent(new Event("seek", { bubbles: true }));
}

const topOf = (element: Element) => element.getBoundingClientRect().top;

/** Where the first rows in view are. There are several, since an earlier page replaces the very first. */
function landmarksIn(view: HTMLElement) {
  const rows = [...view.querySelectorAll(":scope > * > [data-row]")];
  const edge = topOf(view);
  const first = Math.max(
    0,
    rows.findLastIndex((row) => topOf(row) < edge),
  );
  return rows.slice(first, first + 20).map((row) => ({ row, top: topOf(row) - edge }));
}

/**
 * Keeps a scroller at its bottom until the user leaves it, and holds their place when
 * `above` changes because rows came or went above. WebKit has no scroll anchoring to do either.
 */
export function useScroll(above: number, follows = true) {
  const scroller = useRef<HTMLElement>(null);
  const place = useRef({ stuck: follows, top: 0, landmarks: [] as ReturnType<typeof landmarksIn> });
  const [away, setAway] = useState(false);

  const measure = useEffectEvent((view: HTMLElement) => {
    const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight;
    const rose = view.scrollTop < place.current.top;
    // Rising by any amount lets go, or a slow scroll could never outrun a stream.
    const stuck = follows && (rose ? atEnd <= 1 : place.current.stuck || atEnd <= slack);
    place.current = { stuck, top: view.scrollTop, landmarks: stuck ? [] : landmarksIn(view) };
    setAway(!stuck);
  });

  const toBottom = useCallback(() => {
    const view = scroller.current;
    if (!view) return;
    view.scrollTop = view.scrollHeight;
    place.current = { stuck: true, top: view.scrollTop, landmarks: [] };
    setAway(false);
  }, []);

  useLayoutEffect(() => {
    const view = scroller.current;
    if (!view?.firstElementChild) return;
    const resizes = new ResizeObserver(() => (place.current.stuck ? toBottom() : measure(view)));
    resizes.observe(view);
    resizes.observe(view.firstElementChild);
    const ended = new AbortController();
    view.addEventListener("scroll", () => measure(view), { signal: ended.signal });
    // What the user opens should unfold under the pointer, not be scrolled past.
    const unfold = ({ target }: Event) => {
      if ((target as Element).closest("[aria-expanded=false]")) place.current.stuck = false;
    };
    const letGo = () => {
      place.current.stuck = false;
      measure(view);
    };
    view.addEventListener("seek", letGo, { signal: ended.signal });
    view.addEventListener("click", unfold, { signal: ended.signal });
    return () => {
      resizes.disconnect();
      ended.abort();
    };
  }, [toBottom]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: `above` is what moves the rows
  useLayoutEffect(() => {
    const view = scroller.current;
    if (!view) return;
    if (place.current.stuck) return toBottom();
    const landmark = place.current.landmarks.find(({ row }) => row.isConnected);
    if (landmark) view.scrollTop += topOf(landmark.row) - topOf(view) - landmark.top;
    measure(view);
  }, [above, toBottom]);

  return { scroller, away, toBottom };
}
