import type { KeyboardEvent, PointerEvent } from "react";
import { remember, useRemembered } from "../storage/remembered";

/** A view's size in percent of the window's, and the key that it is remembered by. */
type Share = { key: string; least: number; usual: number; most: number };

export const useShare = ({ key, usual }: Share) => Number(useRemembered(key)) || usual;

const step = 4;

const sides = {
  top: { more: "ArrowUp", less: "ArrowDown", look: "inset-x-0 -top-0.75 h-1.5 cursor-row-resize" },
  left: {
    more: "ArrowLeft",
    less: "ArrowRight",
    look: "inset-y-0 -left-0.75 h-auto w-1.5 cursor-col-resize",
  },
};

/** The edge of a view at the window's bottom or right, which is dragged or moved with the arrow keys. */
export function Edge({ name, side, share }: { name: string; side: keyof typeof sides; share: Share }) {
  const size = useShare(share);
  const { more, less, look } = sides[side];
  const resize = (percent: number) =>
    remember(share.key, Math.min(Math.max(percent, share.least), share.most).toFixed(1));
  function drag({ currentTarget, pointerId, clientX, clientY }: PointerEvent) {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    resize(100 * (1 - (side === "top" ? clientY / innerHeight : clientX / innerWidth)));
  }
  function press({ key }: KeyboardEvent) {
    if (key === more) resize(size + step);
    if (key === less) resize(size - step);
  }
  return (
    <hr
      aria-label={name}
      aria-orientation={side === "top" ? "horizontal" : "vertical"}
      aria-valuenow={size}
      aria-valuemin={share.least}
      aria-valuemax={share.most}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={drag}
      onKeyDown={press}
      className={`absolute z-20 touch-none border-0 hover:bg-edge ${look}`}
    />
  );
}
