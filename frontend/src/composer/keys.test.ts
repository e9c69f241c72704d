import { expect, test } from "vitest";
import { Delivery } from "../gen/sdk/pb/session_pb";
import { deliveryOf } from "./keys";

const enter = { key: "Enter", keyCode: 13, isComposing: false, shiftKey: false, altKey: false };

test.each([
  ["Enter steers", {}, Delivery.STEER],
  ["Alt+Enter queues a follow-up", { altKey: true }, Delivery.FOLLOW_UP],
  ["Shift+Enter sends nothing", { shiftKey: true }, undefined],
  ["confirming an IME candidate sends nothing", { isComposing: true }, undefined],
  ["confirming an IME candidate in WebKit sends nothing", { keyCode: 229 }, undefined],
])("%s", (_, change, delivery) => {
  expect(deliveryOf({ ...enter, ...change })).toBe(delivery);
});
