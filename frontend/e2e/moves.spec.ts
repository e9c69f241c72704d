import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { gate, paragraphs } from "./rig/scripts";

test("a new session starts in the project on screen, and a new tab where the user was", async ({
  app,
  page,
  world,
  context,
}) => {
  const other = join(world.root, "slate");
  mkdirSync(other);
  await page.goto(app.address);
  await app.command("Too soon");
  await expect(page.getByRole("alert")).toContainText("needs a folder");
  await app.open();
  await app.talk(["Hello", "Hi."]);
  await app.command("/open");
  await page.getByLabel("Folder path").fill(other);
  await app.button("Open folder").click();
  await expect(app.button("Project: slate")).toBeVisible();
  await page.keyboard.press("Control+]");
  await expect(app.transcript).toContainText("Hi.");

  const tab = await context.newPage();
  await tab.goto(app.address);
  await expect(tab.getByRole("region", { name: "Transcript" })).toContainText("Hi.");
  await app.button("New session").click();
  await expect(app.button("Project: abacus")).toBeVisible();
});

test("a run that ends out of sight is marked until seen, and a deleted session leaves nothing", async ({
  app,
  page,
  world,
}) => {
  await world.script({ calls: [gate] }, { text: "Released." });
  await app.open();
  await app.send("Wait");
  await app.message.fill("A secret draft");
  await app.give("drop", { name: "secret.txt", type: "text/plain", data: Buffer.from("secret") });
  await expect(page.getByRole("list", { name: "Attachments" })).toBeVisible();
  await app.button("New session").click();
  world.write("go", "");
  const dot = app.sidebar.getByRole("img", { name: "not yet seen" });
  await expect(dot).toBeVisible();
  await app.review("unread");
  await app.session("Wait").click();
  await expect(dot).toBeHidden();

  const kept = async () =>
    JSON.stringify(await page.context().storageState({ indexedDB: true })).match(/secret/g)?.length;
  expect(await kept()).toBe(3);
  await app.button("Actions for Wait").click();
  await page.getByRole("menuitem", { name: "Delete…" }).click();
  await app.button("Delete").click();
  await expect.poll(kept).toBeUndefined();
});

test("from the composer, Page Up scrolls the transcript, and Esc stops the run", async ({
  app,
  page,
  world,
}) => {
  await world.script({ text: paragraphs(80), hang: true });
  await app.open();
  await app.send("Go on");
  await expect(page.getByText("Paragraph 79.")).toBeInViewport();
  await page.keyboard.press("PageUp");
  await expect(page.getByText("Paragraph 79.")).not.toBeInViewport();
  await page.keyboard.type("/");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("listbox")).toBeHidden();
  await expect(app.button("Stop")).toBeVisible();
  await page.keyboard.press("Escape");
  await app.finished("Stopped");
});
