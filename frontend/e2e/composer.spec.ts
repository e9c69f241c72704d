import { renameSync } from "node:fs";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";

test("each session keeps its draft across switches and reloads", async ({ app, page, world }) => {
  await world.script({ text: "Hi there." });
  await app.open();
  await app.send("Hello");
  await app.finished("Hi there.");
  await app.message.fill("for the old one");
  await app.button("New session").click();
  await expect(app.message).toBeEmpty();
  await page.keyboard.type("for a new one");

  await page.reload();
  await expect(app.message).toHaveValue("for a new one");
  await app.session("Hello").click();
  await expect(app.message).toHaveValue("for the old one");
});

test("a draft is cleared only when it has been sent", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await world.script({ text: "Got it." });
  await app.open();
  renameSync(world.project, `${world.project}-moved`);
  await app.message.fill("Precious words");
  await app.button("Send").click();
  await expect(page.getByRole("alert")).toContainText("abacus");
  await expect(app.message).toHaveValue("Precious words");

  renameSync(`${world.project}-moved`, world.project);
  await app.message.press("Enter");
  await app.finished("Got it.");
  await expect(app.message).toBeEmpty();
  await expect(app.message).toBeFocused();
});

test("Enter that confirms an IME candidate sends nothing", async ({ app, page, world }) => {
  await world.script({ expect: "にほん\nご", text: "Whole." });
  await app.open();
  await app.message.fill("にほん");
  await expect(app.button("Send")).toBeEnabled();
  await app.message.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await app.message.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  await app.message.press("Shift+Enter");
  await page.keyboard.insertText("ご");
  await app.message.press("Enter");
  await app.finished("Whole.");
});
