import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { piFile } from "./rig/pi";
import { importWork } from "./rig/work";

const megabyte = 1e6;

test("a session of hundreds of megabytes opens by a page, which refocusing and typing leave alone", async ({
  app,
  page,
  world,
}) => {
  await importWork(world, "Huge", 10_000, 1300);
  expect(statSync(join(world.env.SKEP_HOME, "skep.db")).size).toBeGreaterThan(200 * megabyte);
  const loaded = () =>
    page.evaluate(() =>
      (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
        .filter(({ name }) => name.includes("/skep.api."))
        .reduce((sum, { decodedBodySize }) => sum + decodedBodySize, 0),
    );
  await page.goto(app.address);
  await app.session("Huge").click();
  await expect(page.getByText("That was message 10000.")).toBeInViewport();
  const opening = await loaded();
  expect(opening).toBeGreaterThan(megabyte);
  expect(opening).toBeLessThan(5 * megabyte);
  expect(await app.transcript.locator("[data-row]").count()).toBeLessThan(200);

  const row = await app.transcript.locator("[data-row]").last().elementHandle();
  const reread = page.waitForResponse(/ListModels/);
  await app.refocus();
  await app.message.pressSequentially("Still here");
  await (await reread).finished();
  await expect(app.message).toHaveValue("Still here");
  expect((await loaded()) - opening).toBeLessThan(megabyte / 10);
  expect(await row?.evaluate((element) => element.isConnected)).toBe(true);
});

test("paging through a long session draws a bounded stretch, and holds the place both ways", async ({
  app,
  page,
  world,
}) => {
  await world.skep("session", "import", piFile(world, { name: "Row", count: 900 }));
  const rows = app.transcript.getByText(/^Row \d+$/);
  async function turnPage(name: string, nth: number) {
    await app.button(name).scrollIntoViewIfNeeded();
    await expect(app.button("Jump to the latest")).toBeVisible();
    const near = await rows.nth(nth).innerText();
    const landmark = app.transcript.getByText(near, { exact: true });
    const before = await landmark.boundingBox();
    await app.button(name).click();
    await expect(rows.nth(nth)).not.toHaveText(near);
    expect(await landmark.boundingBox()).toEqual(before);
    const numbers = (await rows.allInnerTexts()).map((text) => Number(text.slice(4)));
    expect(numbers.length).toBeLessThanOrEqual(450);
    expect(numbers).toEqual(numbers.map((_, i) => (numbers[0] ?? 0) + i));
  }
  await page.goto(app.address);
  await app.session("Row 1").click();
  await expect(rows.last()).toHaveText("Row 900");
  for (let i = 0; i < 4; i++) await turnPage("Show earlier messages", 2);
  await turnPage("Show later messages", -2);
  await expect(rows.last()).not.toHaveText("Row 900");

  await world.script({ text: "The end." });
  await app.send("Go on");
  await expect(page.getByText("The end.")).toBeInViewport();
  await expect(app.button("Show later messages")).toBeHidden();
});

test("long code keeps its colours and its lines from one piece to the next", async ({ app, world }) => {
  const code = `/*\n${"a remark\n\n".repeat(30)}*/\nfunc main() {}`;
  await world.script({ text: `\`\`\`go\n${code}\n\`\`\`\n\nThe end.`, rate: 200 });
  await app.open();
  await app.send("Write");
  await app.finished("The end.");
  const block = app.transcript.locator("pre");
  await expect(block.locator("[style*=keyword]")).toContainText(["func"]);
  const remarks = await block.locator("[style*=comment]").allTextContents();
  expect(remarks.join("").match(/a remark/g)).toHaveLength(30);
  await block.selectText();
  expect((await block.evaluate(() => String(getSelection()))).trim()).toBe(code);
});
