/**
 * Settles once the first page is on screen, which nothing else should hold up.
 * A timer that is set in a frame runs once that has been painted.
 */
export const painted = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
