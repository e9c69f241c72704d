import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { listen } from "./rig/listener";
import { bash, gate, paragraphs, read } from "./rig/scripts";
import { canaryText } from "./rig/world";

test("a question leaves typing alone, outlasts a reload, and is answered by keyboard", async ({
  app,
  page,
  world,
}) => {
  const canary = world.canary();
  await world.script(
    { calls: [gate] },
    { text: "Your notes should say.", calls: [read(canary)] },
    { expect: "Half a thought", text: "Read them." },
  );
  await app.open();
  await app.send("Follow my notes");
  await app.message.fill("Half a");
  world.write("go", "");

  const question = app.group(`Read ${canary}`).getByRole("group", { name: "Allow this?" });
  await expect(question).toContainText(`skep allow read ${canary}`);
  await expect(question.getByRole("button")).toHaveText(["", "Once", "This session", "This project", "No"]);
  await expect(page.locator("[aria-live=assertive]")).toContainText("is outside the sandbox");
  await page.keyboard.type(" thought");
  await expect(app.message).toHaveValue("Half a thought");
  await app.review("question");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("list", { name: "Pending messages" })).toContainText("Half a thought");

  await page.reload();
  await expect(question).toBeVisible();
  await expect(app.message).toBeFocused();
  for (const name of ["Take back into the draft", "Interrupt now", "No", "This project", "This session"]) {
    await page.keyboard.press("Shift+Tab");
    await expect(app.button(name)).toBeFocused();
  }
  await page.keyboard.press("Enter");
  await app.finished("Read them.");
  await expect(question).toBeHidden();
  await expect(app.message).toBeFocused();
  await app.group(`Read ${canary}`).getByRole("button").click();
  await expect(app.transcript).toContainText(canaryText);
});

test("a question is noticed from far above, and closes with its run", async ({ app, page, world }) => {
  await world.script({ text: paragraphs(60), calls: [gate] }, { calls: [read(world.canary())] });
  await app.open();
  await app.send("Go on at length");
  await expect(page.getByText("waiting", { exact: true })).toBeInViewport();
  await app.transcript.hover();
  await page.mouse.wheel(0, -10_000);
  await expect(page.getByText("Paragraph 1.")).toBeInViewport();
  world.write("go", "");

  await expect(app.button("Show the question")).toBeInViewport();
  await app.review("question-away");
  await app.button("Show the question").click();
  await expect(app.button("Once")).toBeInViewport();
  await expect(app.group("Allow this?")).toBeFocused();
  await app.button("Stop").click();
  await app.finished("Stopped");
  await expect(app.group("Allow this?")).toBeHidden();
});

test("a port of this machine opens once the user allows it", async ({ app, world }) => {
  const { port, requests } = await listen();
  const get = bash(
    `exec 3<>/dev/tcp/127.0.0.1/${port} && printf 'GET /in HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3`,
  );
  await world.script(
    { calls: [get] },
    { expect: "Run it again", calls: [get] },
    { expect: canaryText, text: "Reached it." },
  );
  await app.open();
  await app.send("Call my server");
  await expect(app.group("Allow this?")).toContainText(`skep allow net localhost:${port}`);
  expect(requests).toEqual([]);
  await app.button("This project").click();
  await app.finished("Reached it.");
  expect(requests).toEqual(["/in"]);
});

test("a command that needs the user's rights is theirs to run", async ({ app, world }) => {
  const command = `cat ${world.canary()} 2>/dev/null || { echo 'gpg failed to sign the data'; exit 1; }`;
  await world.script({ calls: [bash(command)] }, { expect: canaryText, text: "Signed." });
  await app.open();
  await app.send("Sign it");
  await expect(app.group("Run this yourself?")).toContainText(command);
  await app.review("question-run");
  await app.button("Run it myself").click();
  await app.finished("Signed.");
});

test("in ask mode, each change shows whole and waits for approval", async ({ app, page, world }) => {
  const edits = [{ oldText: "$1 - $2", newText: "$1 + $2" }];
  await world.script(
    { calls: [bash(`touch made # \u202eharmless\n${"true\n".repeat(30)}echo last line`)] },
    { expect: "Not run", calls: [{ name: "edit", args: { path: "sum.sh", edits } }] },
    { text: "Mended." },
  );
  await app.open();
  await app.chooseMode("Ask before each change");
  await app.send("Mend sum");
  const question = app.group("Run this call?");
  await expect(question).toContainText(/touch made # U\+202Eharmless.*echo last line/s);
  await app.review("ask-command");
  await app.button("Refuse").click();

  await expect(question).toContainText("pathsum.shreplace$1 - $2with$1 + $2");
  await app.review("ask-edit");
  await app.button("Approve").click();
  await app.finished("Mended.");
  expect(existsSync(join(world.project, "made"))).toBe(false);
  expect(readFileSync(join(world.project, "sum.sh"), "utf8")).toContain("$1 + $2");

  await page.reload();
  await expect(app.button("Mode: Ask before each change")).toBeEnabled();
  await app.button("New session").click();
  await expect(app.button("Mode: Allow edits")).toBeVisible();
});

test("the mode starts as the settings say, and changes between runs", async ({ app, world }) => {
  world.writeSettings({ mode: "read-only" });
  const write = { name: "write", args: { path: "made", content: "x" } };
  await world.script(
    { calls: [write] },
    { expect: "read-only", text: "Planned." },
    { calls: [write] },
    { text: "Made." },
  );
  await app.open();
  await expect(app.button("Mode: Read-only")).toBeVisible();
  await app.send("Plan it");
  await app.finished("Planned.");
  expect(existsSync(join(world.project, "made"))).toBe(false);
  await app.chooseMode("Allow edits");
  await app.send("Do it");
  await app.finished("Made.");
  expect(existsSync(join(world.project, "made"))).toBe(true);
});
