/** The least time between two drawings of a run's progress, and the most that one waits for the next key. */
const [restMs, typingMs] = [50, 300];

/**
 * Spaces out the calls of `draw`, since a key that is pressed during one has to wait for it.
 * While the user types, it draws just after a key has been painted, when the next is least likely.
 */
export function paced(draw: () => void) {
  let due = false;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [drawn, typed] = [0, Number.NEGATIVE_INFINITY];

  function run() {
    if (!due) return;
    clearTimeout(timer);
    [due, drawn] = [false, performance.now()];
    draw();
  }

  function wait() {
    const rest = performance.now() - typed < 3 * typingMs ? typingMs : restMs;
    clearTimeout(timer);
    timer = setTimeout(() => requestAnimationFrame(run), drawn + rest - performance.now());
  }

  addEventListener("input", () => {
    typed = performance.now();
    if (!due) return;
    clearTimeout(timer);
    // A timer that is set in a frame runs once that has been painted.
    requestAnimationFrame(() => setTimeout(run));
  });

  return (when: "now" | "soon") => {
    if (when === "now") requestAnimationFrame(run);
    else if (!due) wait();
    due = true;
  };
}
