// Spaces out the drawing of a stream, since a key that is pressed during one has to wait for it.
// While the user types, it is drawn just after a key has been painted, when the next is least likely.

/** The least time between two drawings, and the most that one waits for the next key. */
const [restMs, typingMs] = [50, 300];

const due = new Set<() => void>();
let timer: ReturnType<typeof setTimeout> | undefined;
let [drawn, typed] = [0, Number.NEGATIVE_INFINITY];

const untilPause = () => typed + 3 * typingMs - performance.now();

/** Waits until the user isn't typing, for work that can be put off. */
export async function typingPause() {
  while (untilPause() > 0) await new Promise((resolve) => setTimeout(resolve, untilPause()));
}

function run() {
  if (due.size === 0) return;
  clearTimeout(timer);
  drawn = performance.now();
  const draws = [...due];
  due.clear();
  for (const draw of draws) draw();
}

/** Calls `draw` in the next frame, with all else that is due. */
export function drawNow(draw: () => void) {
  due.add(draw);
  requestAnimationFrame(run);
}

/** Calls `draw` when its turn comes, once however often it is asked for. */
export function drawSoon(draw: () => void) {
  if (due.size === 0) {
    const rest = untilPause() > 0 ? typingMs : restMs;
    timer = setTimeout(() => requestAnimationFrame(run), drawn + rest - performance.now());
  }
  due.add(draw);
}

addEventListener("input", () => {
  typed = performance.now();
  if (due.size === 0) return;
  clearTimeout(timer);
  // A timer that is set in a frame runs once that has been painted.
  requestAnimationFrame(() => setTimeout(run));
});
