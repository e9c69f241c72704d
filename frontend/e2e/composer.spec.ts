import { renameSync } from "node:fs";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { picture } from "./rig/picture";
import { gate } from "./rig/scripts";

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

test("↑ recalls earlier messages, and never replaces a draft or a queued message", async ({
  app,
  page,
  world,
}) => {
  await app.open();
  await app.talk(["First", "One."], ["Second\nin two lines", "Two."]);
  for (const [key, text] of [
    ["ArrowUp", "Second\nin two lines"],
    ["ArrowUp", "First"],
    ["ArrowUp", "First"],
    ["ArrowDown", "Second\nin two lines"],
    ["ArrowDown", ""],
  ] as const) {
    await app.message.press(key);
    await expect(app.message).toHaveValue(text);
  }

  await world.script({ calls: [gate] });
  await app.send("Third");
  await app.message.fill("For later");
  await app.message.press("Alt+Enter");
  await expect(app.message).toBeEmpty();
  await page.keyboard.type("A draft");
  for (const _ of [1, 2]) await app.message.press("ArrowUp");
  await app.button("New session").click();
  await app.session("First").click();
  await page.reload();
  await expect(app.message).toHaveValue("A draft");
  await expect(page.getByRole("list", { name: "Pending messages" })).toContainText("For later");
});

test("an @ offers the project's files, and the one picked joins the message", async ({
  app,
  page,
  world,
}) => {
  world.write("my notes/beads.md", "Five to a rod.\n");
  await world.script({ expect: "Five to a rod.", text: "Read." });
  await app.open();
  const offered = page.getByRole("listbox", { name: "Files" }).getByRole("option");
  await page.keyboard.type("Read @");
  await expect(offered.filter({ hasText: "sum.sh" })).toBeVisible();
  await app.review("mentions");
  await page.keyboard.type("my");
  await expect(offered).toHaveText(["my notes", "beads.md my notes/"]);
  await page.keyboard.press("Tab");
  await expect(app.message).toHaveValue('Read @"my notes/');
  await page.keyboard.type("b");
  await expect(offered).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(app.message).toHaveValue('Read @"my notes/beads.md" ');

  await page.keyboard.type("for me@s or @s");
  await expect(offered.first()).toContainText("sum.sh");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Enter");
  await app.finished("Read.");
  await expect(app.transcript).toContainText("for me@s or @s");
});

test("attachments outlast a reload, and a text file is sent as it is", async ({ app, page, world }) => {
  const log = `\`\`\`\n@sum.sh\n${"a line of the log\n".repeat(100)}The end\n`;
  await world.script({
    expect: "Attached file build.log:\n````\n```\n@sum.sh",
    reject: "Prints the sum",
    text: "Seen.",
  });
  await app.open();
  const attached = page.getByRole("list", { name: "Attachments" }).getByRole("listitem");
  const chooser = page.waitForEvent("filechooser");
  await app.button("Attach images or files").press("Enter");
  await (await chooser).setFiles({ name: "build.log", mimeType: "", buffer: Buffer.from(log) });
  await app.give("paste", picture("50x50"));
  await expect(attached).toHaveCount(2);
  await app.review("attached-files");
  await page.reload();
  await expect(attached.getByRole("img")).toHaveJSProperty("naturalWidth", 50);
  await app.send("Why did it fail?");
  await app.finished("Seen.");
  await expect(app.transcript).not.toContainText("The end");
  await app.button("build.log").click();
  await expect(app.dialog).toContainText("The end");

  await page.reload();
  await app.button("New session").click();
  await app.give("drop", { name: "next.txt", type: "text/plain", data: Buffer.from("next") });
  await expect(attached).toHaveText(["next.txt"]);
});
