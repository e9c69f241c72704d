import { Delivery } from "../gen/sdk/pb/session_pb";

type Key = Pick<KeyboardEvent, "key" | "keyCode" | "isComposing" | "shiftKey" | "altKey">;

/** How a key press sends the draft, if it does. */
export function deliveryOf(press: Key): Delivery | undefined {
  // WebKit ends the composition before the Enter that confirms it, and marks that Enter only by 229.
  const composing = press.isComposing || press.keyCode === 229;
  if (press.key !== "Enter" || press.shiftKey || composing) return undefined;
  return press.altKey ? Delivery.FOLLOW_UP : Delivery.STEER;
}
