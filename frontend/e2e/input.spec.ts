import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { listen } from "./rig/listener";
import { picture } from "./rig/picture";
import { relay } from "./rig/relay";
import { gate } from "./rig/scripts";

test("the user's commands and mentions show with their results", async ({ app, page, world }) => {
  await world.script({ expect: "$1 - $2", reject: "private-42", text: "It subtracts." });
  await app.open();
  await app.message.fill("!sh test.sh");
  await expect(page.getByText("The model sees its output")).toBeVisible();
  await app.button("Send").click();
  await app.finished("FAIL: sum 2 3");
  await expect(app.group("Your command sh test.sh")).toContainText(/exit 1.*FAIL/s);
  await expect(app.transcript).not.toContainText("Kept from the model");

  await app.message.fill("!!echo private-$((6*7))");
  await expect(page.getByText("The model sees nothing of it")).toBeVisible();
  await app.message.press("Enter");
  await app.finished("private-42");
  await expect(app.group("Your command echo private-$((6*7))")).toContainText("Kept from the model");

  await app.send("What is wrong with @sum.sh");
  await app.finished("It subtracts.");
  await expect(app.transcript).not.toContainText("$1 - $2");
  await app.message.fill("!git status");
  await app.review("own-calls");
  await app.group("Attach sum.sh").getByRole("button").click();
  await expect(app.group("Attach sum.sh")).toContainText("$1 - $2");
});

test("a slash offers templates and skills, and the message shows as it was typed", async ({
  app,
  page,
  world,
}) => {
  world.write(
    ".skep/prompts/review.md",
    "---\ndescription: Review the changes\nargument-hint: [focus]\n---\nLook hard at $1.",
  );
  world.write(
    ".skep/skills/release/SKILL.md",
    "---\nname: release\ndescription: Cut a release.\n---\nTag it.",
  );
  world.write("AGENTS.md", "Be brief.");
  await world.script({ expect: "Look hard at errors.", text: "Looked." });
  await app.open();
  const options = page.getByRole("listbox").getByRole("option").filter({ hasNotText: "/waggle" });
  await app.message.fill("/re");
  await expect(options).toHaveText([/changes.*review \[focus\]/, /Cut a release.*skill:release/]);
  await app.review("slash");
  await page.keyboard.press("Escape");
  await expect(options).toHaveCount(0);

  await page.keyboard.press("Backspace");
  await page.keyboard.press("e");
  await expect(options).toHaveCount(2);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Tab");
  await expect(app.message).toHaveValue("/skill:release ");
  await app.message.fill("/rev");
  await expect(options).toHaveCount(1);
  await page.keyboard.press("Enter");
  await page.keyboard.type("errors\n");
  await app.finished("Looked.");
  await expect(app.transcript).toContainText("/review errors");
  await expect(app.transcript).not.toContainText("Look hard");
  await app.button("Full text").click();
  await expect(app.transcript).toContainText("Look hard at errors.");
  await app.review("template");
});

test("images are pasted or dropped, and alone make a message", async ({ app, page, world }) => {
  const bodies: string[] = [];
  const { site } = await listen(relay(world, bodies));
  world.writeModels("right-key", { input: ["text", "image"], baseUrl: `${site}/v1` });
  await world.script({ text: "A gradient." });
  await app.open();
  const attached = page.getByRole("list", { name: "Attachments" }).getByRole("img");
  await app.give("drop", { name: "notes.pdf", type: "application/pdf", data: Buffer.from("%PDF\0") });
  await expect(page.getByRole("alert")).toContainText("notes.pdf: it is neither an image nor UTF-8 text");
  await app.give("paste", picture("50x50"));
  await expect(attached).toHaveCount(1);
  await app.give("drop", picture("640x400"));
  await expect(attached).toHaveCount(2);
  await app.review("attached");
  await app.button("Remove image 1").click();
  await app.button("Send").click();
  await app.finished("A gradient.");
  await expect(attached).toHaveCount(0);
  expect(bodies[0]?.match(/data:image\/png/g)).toHaveLength(1);

  await page.reload();
  await expect(app.transcript.getByRole("img")).toHaveJSProperty("naturalWidth", 640);
  await app.button("Enlarge: Image, 640 × 400").click();
  await expect(page.getByRole("dialog").getByRole("img")).toHaveJSProperty("width", 640);
  await app.review("image");
});

test("an image that wasn't sent is not lost", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await world.script({ calls: [gate] });
  await app.open();
  const attached = page.getByRole("list", { name: "Attachments" }).getByRole("img");
  await app.give("paste", { ...picture("9x9"), data: Buffer.from("no picture") });
  await expect(page.getByText("local/large takes no images")).toBeVisible();
  await app.button("Send").click();
  await expect(page.getByRole("alert")).toContainText("Can't attach image 1");
  await app.button("Remove image 1").click();

  await app.send("Tidy up");
  await expect(app.transcript).toContainText("waiting");
  await app.give("paste", picture("80x60"));
  await app.button("Queue").click();
  await expect(page.getByRole("list", { name: "Pending messages" })).toContainText("1 image");
  await expect(attached).toHaveCount(0);
  await app.button("Stop").click();
  await app.button("Put back in the composer").click();
  await expect(attached).toHaveJSProperty("naturalWidth", 80);
});

test("a pending message can interrupt a long command", async ({ app, world }) => {
  await world.script({ calls: [gate] }, { expect: "Use the other", text: "Will do." });
  await app.open();
  await app.send("Tidy up");
  await expect(app.transcript).toContainText("waiting");
  await app.message.fill("Use the other");
  await app.message.press("Enter");
  await app.button("Interrupt now").click();
  await app.finished("Use the otherWill do.");
  await expect(app.transcript).not.toContainText("Stopped");
});

test("a model that thinks has levels, and the session keeps its last", async ({ app, page, world }) => {
  const bodies: string[] = [];
  const { site } = await listen(relay(world, bodies));
  world.writeModels("right-key", { reasoning: true, baseUrl: `${site}/v1` });
  await world.script({ text: "One." }, { text: "Two." });
  await app.open();
  await app.button("Level: Thinking: auto").click();
  await app.review("thinking");
  await page.getByRole("menuitemradio", { name: "High" }).click();
  await app.send("First");
  await app.finished("One.");
  await page.reload();
  await expect(app.button("Level: Thinking: high")).toBeVisible();
  await app.send("Second");
  await app.finished("Two.");
  expect(bodies.map((body) => JSON.parse(body).reasoning_effort)).toEqual(["high", "high"]);

  await app.button("New session").click();
  await expect(app.button("Level: Thinking: auto")).toBeVisible();
  await app.button("Model: local/large").click();
  await page.getByRole("option", { name: "small" }).click();
  await expect(page.getByRole("button", { name: "Thinking: " })).toBeHidden();
});
