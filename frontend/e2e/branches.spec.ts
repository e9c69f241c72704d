import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { picture } from "./rig/picture";

test("an edited message starts a branch, and each branch keeps its model", async ({ app, page, world }) => {
  await app.open();
  await app.talk(["Pick a colour", "Red."], ["Now a shape", "Round."]);
  await app.give("paste", picture("80x60"));
  await expect(app.button("Remove image 1")).toBeVisible();
  await app.onMessage("Now a shape", "Edit and resend");
  await expect(app.message).toHaveValue("Now a shape");
  await expect(app.transcript).not.toContainText("Round.");
  await app.transcript.getByText("Pick a colour").hover();
  await app.review("edit");
  await app.button("Go back").click();
  await app.finished("Round.");
  await expect(app.message).toBeEmpty();
  await expect(page.getByRole("list", { name: "Attachments" }).getByRole("img")).toHaveCount(1);

  await app.onMessage("Now a shape", "Edit and resend");
  await expect(app.message).toBeFocused();
  await app.button("Model: local/large").click();
  await page.getByRole("option", { name: "small" }).click();
  await world.script({ expect: "Now a size", reject: "Round.", text: "Large." });
  await app.send("Now a size");
  await app.finished("Large.");

  await world.skep("session", "name", "sizes");
  const end = /(\d+) reply: Round/.exec(await world.skep("session", "tree"))?.[1] ?? "";
  await world.skep("session", "goto", end, "--no-summary");
  await expect(app.transcript).toHaveText("Pick a colourRed.Now a shape1 of 2Round.");
  await expect(app.button("Model: local/large")).toBeVisible();
  await world.skep("session", "goto", "sizes", "--no-summary");
  await expect(app.transcript).toHaveText("Pick a colourRed.Now a size2 of 2Large.");
  await expect(app.button("Model: local/small")).toBeVisible();
});

test("the first message is edited with its image, and keeps its mode", async ({ app, page, world }) => {
  await app.open();
  await app.chooseMode("Read-only");
  await app.give("paste", picture("80x60"));
  await expect(app.button("Remove image 1")).toBeVisible();
  await app.talk(["Look at this", "Seen."]);
  await app.onMessage("Look at this", "Edit and resend");
  await expect(app.transcript).toContainText("very start");
  await expect(page.getByRole("list", { name: "Attachments" }).getByRole("img")).toHaveJSProperty(
    "naturalWidth",
    80,
  );
  await world.script({ reject: "Seen.", text: "Seen again." });
  await app.button("Send").click();
  await app.finished("Seen again.");
  await page.reload();
  await expect(app.button("Mode: Read-only")).toBeVisible();
});

test("a message and a reply can be copied", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await app.open();
  await app.message.fill("Say it");
  await app.world.script({ text: "It is **so**." });
  await app.button("Send").click();
  await app.finished("It is so.");
  await app.onMessage("Say it", "Copy the message");
  await expect.poll(clipboard).toBe("Say it");
  await app.button("Copy the reply").press("Enter");
  await expect.poll(clipboard).toBe("It is **so**.");
});

test("a fork and a clone are new sessions that go on, though their numbers have gaps", async ({
  app,
  page,
  world,
}) => {
  await app.open();
  await app.talk(["Pick a colour", "Red."]);
  await world.skep("session", "label", "start");
  await app.talk(["Now a shape", "Round."], ["Now a size", "Large."]);
  await app.command("/fork");
  await expect(app.dialog.getByRole("option")).toHaveText([/size/, /shape/, /colour/]);
  await app.review("fork");
  await page.keyboard.press("Enter");
  await expect(app.message).toHaveValue("Now a size");
  await expect(app.sidebar.getByRole("listitem")).toHaveCount(2);
  await app.talk(["Now a weight", "Heavy."]);
  await expect(app.transcript).toHaveText("Pick a colourRed.Now a shapeRound.Now a weightHeavy.");

  await app.command("/clone");
  await expect(app.sidebar.getByRole("listitem")).toHaveCount(3);
  await app.finished("Heavy.");
  await app.onMessage("Now a shape", "Fork from here");
  await expect(app.message).toHaveValue("Now a shape");
  await expect(app.transcript).toHaveText("Pick a colourRed.");
});

test.describe(() => {
  test.use({ aside: "Adding up" });
  test("a model's title arrives during a run, and leaves the transcript alone", async ({ app, page }) => {
    await app.open();
    await app.talk(["Two things:\nadd, and check", "Added."], ["Go on", "Checked."]);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Adding up");
    await expect(app.transcript).toHaveText(/^Two things.*Added.Go onChecked.$/s);
  });
});
