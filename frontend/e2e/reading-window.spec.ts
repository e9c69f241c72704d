import { expect } from "@playwright/test";
import { test } from "./rig/desktop";
import { piFile } from "./rig/pi";
import { gate, paragraphs } from "./rig/scripts";

test("in the real window, a reader keeps their place through a stream and an earlier page", async ({
  desktop,
  world,
}) => {
  /** Where the element with exactly this text is, and whether that is in view. */
  const placeOf = (text: string) =>
    desktop.page.evaluate((wanted) => {
      const view = document.querySelector("[aria-label=Transcript]") as HTMLElement;
      const found = [...view.querySelectorAll("*")].findLast(({ textContent }) => textContent === wanted);
      const [{ top, bottom }, y] = [view.getBoundingClientRect(), found?.getBoundingClientRect().y];
      return y === undefined ? undefined : { y: Math.round(y), seen: y >= top && y < bottom };
    }, text);
  const sees = (text: string) => expect.poll(() => placeOf(text), text).toMatchObject({ seen: true });
  const scrolled = () =>
    desktop.page.evaluate(() => document.querySelector("[aria-label=Transcript]")?.scrollTop);
  const wheelUp = () => desktop.xdotool("mousemove", 700, 300, "click", "--repeat", 20, "--delay", 10, 4);

  await world.skep("session", "import", piFile(world, { name: "Row", count: 120 }));
  await world.script(
    { text: paragraphs(40), rate: 100, calls: [gate] },
    { text: `${paragraphs(40)}\n\nThe end.`, rate: 100 },
  );
  await desktop.launch();
  await desktop.click("Row 1");
  await sees("Row 120");
  await desktop.send("Go on at length");
  await sees("waiting");

  await expect.poll(() => wheelUp().then(scrolled), { intervals: [100] }).toBe(0);
  const landmark = "Row 50";
  const before = await placeOf(landmark);
  expect(before).toBeDefined();
  world.write("go", "");
  await desktop.shows("The end.");
  expect(await placeOf(landmark)).toEqual(before);

  await desktop.click("Show earlier messages");
  await expect.poll(() => placeOf("Row 1")).toMatchObject({ seen: false });
  expect(await placeOf(landmark)).toEqual(before);

  await desktop.click("Jump to the latest");
  await sees("The end.");
  expect(desktop.page.errors).toEqual([]);
});
