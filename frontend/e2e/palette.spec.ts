import { expect } from "@playwright/test";
import { test } from "./rig/browser";

test("the palette and the slash offer the same actions, and keep the draft", async ({ app, page, world }) => {
  app.callsMayFail = true;
  world.write(".skep/prompts/review.md", "---\ndescription: Review the changes\n---\nLook hard at $1.");
  const options = page.getByRole("listbox").getByRole("option");
  await app.open();
  await app.talk(["Hello", "Hi."]);
  await app.message.fill("/");
  await expect(options).toContainText([
    "/tree",
    "/compact",
    "/pin",
    "/fork",
    "/rewind",
    "/clone",
    "/export",
    "/import",
    "/review",
  ]);
  const offered = await options.allTextContents();
  await app.review("slash-actions");
  await app.message.fill("errors");
  await page.keyboard.press("Control+k");
  await expect(options).toHaveText(offered);
  await app.review("palette");
  await page.keyboard.type("zebra");
  await expect(app.dialog).toContainText("Nothing matches.");
  await page.keyboard.press("Escape");
  await expect(app.message).toBeFocused();

  await page.keyboard.press("Control+k");
  await page.keyboard.type("review");
  await expect(options).toContainText(["/review", "/waggle review"]);
  await page.keyboard.press("Enter");
  await expect(app.message).toHaveValue("/review errors");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("undo\n");
  await expect(app.dialog.getByRole("alert")).toContainText("no rewind to undo");
  await page.keyboard.press("Escape");
  await expect(app.message).toHaveValue("/review errors");

  await app.command("/perm");
  await expect(page.getByRole("dialog", { name: "Permissions in abacus" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(app.message).toBeEmpty();
  await page.keyboard.press("Control+Shift+O");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("What shall we do");
});

test("a template keeps a name that the window would use", async ({ app, page, world }) => {
  world.write(".skep/prompts/new.md", "---\ndescription: Scaffold\n---\nMake a module.");
  await world.script({ expect: "Make a module.", text: "Made." });
  await app.open();
  await app.message.fill("/new");
  await expect(page.getByRole("option").first()).toContainText("Scaffold");
  await page.keyboard.press("Enter");
  await app.finished("Made.");
});

test("a command's argument never goes to the model, and the palette finds choices and sessions", async ({
  app,
  page,
}) => {
  await app.open();
  await app.talk(["Hello", "Hi."]);
  await app.command("/rename Carry the one");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Carry the one");
  await app.command("/tree of life");
  await expect(page.getByRole("alert")).toContainText("/tree takes nothing after it.");
  await expect(app.message).toHaveValue("/tree of life");

  const pick = async (search: string) => {
    await page.keyboard.press("Control+K");
    await page.keyboard.type(search);
    await app.dialog.getByRole("option", { name: search }).click();
  };
  await pick("Mode: Read-only");
  await expect(app.button("Mode: Read-only")).toBeVisible();
  await pick("Theme: Dark");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await pick("New session");
  await pick("Carry the one");
  await expect(app.transcript).toContainText("Hi.");
  await pick("Settings: Shortcuts");
  await expect(app.dialog).toContainText("Stop the run");
});
